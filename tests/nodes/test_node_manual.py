"""docs/nodes.md says what the table of node kinds says."""

import runpy
from pathlib import Path

from shadeloom.nodes.table import all_kinds

TOOL = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "node_manual.py"))


def test_the_page_is_current():
    page = TOOL["PAGE"].read_text(encoding="utf-8")
    assert page == TOOL["manual"](), "run tools/node_manual.py"


def test_the_page_lists_each_kind_once():
    page = TOOL["manual"]()
    assert [kind for kind in all_kinds() if page.count(f"`{kind}`") != 1] == []


def test_whatever_is_not_exact_says_why():
    inexact = ("approximate", "unsupported")
    assert [k for k, each in all_kinds().items() if each.support in inexact and not each.note] == []
