"""Every link in the manual leads somewhere, and the README leads to every page."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def prose(page):
    return re.sub(
        r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL
    )


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page):
    """Each as its file and its anchor."""
    for link in re.findall(r'(?:\]\(|src=")([^)":]+)[)"]', prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_has_its_file_and_its_heading():
    known = {page.resolve(): anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in known[target.resolve()])
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    listed = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/*.md")} - listed == set()


def test_pages_that_the_source_names_exist():
    folders = [each for each in ROOT.iterdir() if each.is_dir() and not each.name.startswith(".")]
    sources = [file for each in folders if each.name != "build" for file in each.rglob("*.py")]
    named = {
        name for file in sources for name in re.findall(rb"docs/[\w-]+\.md", file.read_bytes())
    }
    assert named and [name for name in named if not (ROOT / name.decode()).exists()] == []
