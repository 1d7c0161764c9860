from functools import partial

import pytest
from support.command import call


@pytest.fixture
def shadeloom(tmp_path, monkeypatch, capfd):
    """The command, in a folder whose name a shell, a URI and a glob would each misread."""
    folder = tmp_path / "bois & métal #1 [50%25]"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return partial(call, capfd)
