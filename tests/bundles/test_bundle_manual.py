"""The Python in the page on bundles runs."""

import re
import shutil
from pathlib import Path

from shadeloom.loading.script import run_file

HERE = Path(__file__).parent


def blocks(language):
    text = (HERE.parents[1] / "docs/bundles.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def test_the_snippets_run(exported, tmp_path):
    shutil.copy(exported("rusty_paint", suffix=".zip"), tmp_path / "rusty.zip")
    (tmp_path / "page.py").write_text("\n".join(blocks("python")))
    page = run_file(tmp_path / "page.py").module
    assert page.host and "linked_rusty_paint" in page.dusty.program().source


def test_the_hand_written_manifest_is_the_one_that_is_tested():
    assert blocks("json") == [(HERE / "handwritten/affine.json").read_text()]
