"""The manual's snippets run, and what it shows of generated code is what is generated."""

import functools
import re
from pathlib import Path

import pytest

import shadeloom
from shadeloom.edsl.calls.material import Material
from shadeloom.edsl.targets import NAMES
from shadeloom.runtime.device import get_device

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ["tutorial", "language", "library", "targets", "python", "tiles"]


def text(page):
    return (DOCS / f"{page}.md").read_text(encoding="utf-8")


def blocks(page, language):
    """Each with the number of lines before it."""
    found = re.finditer(rf"^```{language}\n(.*?)^```$", text(page), re.MULTILINE | re.DOTALL)
    return [(match.string.count("\n", 0, match.start(1)), match[1]) for match in found]


@functools.cache
def run(page):
    """A page's blocks share their names. Those for Blender are left out."""
    names = {}
    for before, block in blocks(page, "python"):
        if "bpy." not in block:
            exec(compile("\n" * before + block, str(DOCS / f"{page}.md"), "exec"), names)
    return names


@pytest.mark.parametrize("page", PAGES)
def test_snippets_run_and_their_materials_trace(page):
    assert blocks(page, "python")
    for thing in run(page).values():
        if isinstance(thing, Material):
            assert all(thing.program(target).source for target in NAMES)
            get_device().compile(thing.program())


def test_the_snippets_that_join_kernels_trace():
    assert [each.kernel.name for each in run("kernels")["coral"].program().computed] == [
        "reaction_diffusion",
        "erosion",
    ]
    assert len(run("compute")["worn_maze"].program().programs) == 7
    assert run("compute")["blurred"].active_blocks
    assert run("python")["shade_ball"].program().source


def test_the_output_shown_is_the_scripts():
    ((_, shown),) = blocks("targets", "wgsl")
    source = run("targets")["rings"].program("wgsl").source
    for function in shown.split("\n\n"):
        assert function in source


@pytest.mark.parametrize("module", ["colors", "sdf", "patterns", "projection", "converters"])
def test_the_library_is_listed(module):
    section = text("library").split(f"## `{module}`")[1].split("\n## ")[0]
    assert set(getattr(shadeloom, module).__all__) <= set(re.findall(r"`(\w+)", section))


@pytest.mark.parametrize("module", ["layering", "generators"])
def test_the_functions_of_layers_are_listed(module):
    listed = re.findall(rf"`{module}\.(\w+)", text("library"))
    assert set(getattr(shadeloom, module).__all__) == set(listed)


def test_every_public_name_is_in_the_manual():
    manual = "".join(path.read_text(encoding="utf-8") for path in DOCS.glob("*.md"))
    assert set(shadeloom.__all__) - set(re.findall(r"\w+", manual)) == set()
