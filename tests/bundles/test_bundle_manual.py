"""The Python in the pages on graphs, bundles and hosts runs."""

import re
import shutil
from pathlib import Path

import pytest

from shadeloom.loading.script import run_file

HERE = Path(__file__).parent


def blocks(page, language):
    text = (HERE.parents[1] / "docs" / f"{page}.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("page", "name"), [("graphs", "g"), ("bundles", "dusty"), ("hosts", "host")]
)
def test_the_snippets_run(exported, tmp_path, page, name):
    shutil.copy(exported("rusty_paint", suffix=".zip"), tmp_path / "rusty.zip")
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")))
    made = getattr(run_file(tmp_path / "page.py").module, name)
    assert page != "bundles" or "linked_rusty_paint" in made.program().source


def test_the_hand_written_manifest_is_the_one_that_is_tested():
    assert blocks("bundles", "json") == [(HERE / "handwritten/affine.json").read_text()]
    assert blocks("bundles", "slang") == [(HERE / "handwritten/affine.slang").read_text()]
