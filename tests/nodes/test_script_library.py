"""`shadeloom.nodes.library` holds what a converted script can name, and loses none of it."""

import ast
import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest

from shadeloom import language, nodes
from shadeloom.edsl.lib.lattice import counting
from shadeloom.nodes import library
from shadeloom.nodes.expression import SURFACE, call
from shadeloom.nodes.material import Description
from shadeloom.nodes.pose import Pose
from shadeloom.nodes.script import to_script

# A release adds its new names to this file, and removes none.
RELEASED = set((Path(__file__).parent / "converted/names.txt").read_text().split())
TRACING_MODULES = {"shadeloom.nodes.batches", "shadeloom.nodes.run"}
NEVER_PRINTED = set("LruCache Material identifier luminances read_slim_table slim_curve".split())
NEVER_PRINTED |= {"active", "undisplaced", "bumped_in_object", "Name"}


def mentioned(module):
    """The things that the module's code names, as `name` or as `module.name`."""
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.Name):
            yield vars(module).get(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            owner = vars(module).get(node.value.id)
            yield getattr(owner, node.attr) if inspect.ismodule(owner) else None


def printable():
    """Every function and type of edsl/ that any mode of any node can put in a description."""
    names = {each.name for each in pkgutil.walk_packages(nodes.__path__, "shadeloom.nodes.")}
    return {
        thing
        for name in names - TRACING_MODULES
        for thing in mentioned(importlib.import_module(name))
        if callable(thing) and getattr(thing, "__module__", "").startswith("shadeloom.edsl.")
        if thing.__name__ not in NEVER_PRINTED and ".errors" not in thing.__module__
    }


def test_the_library_has_what_can_be_printed_and_what_was_released_and_no_more():
    needed = [each for each in printable() if vars(language).get(each.__name__) is not each]
    assert [each for each in needed if vars(library).get(each.__name__) is not each] == []
    assert set(library.__all__) == {each.__name__ for each in needed} | RELEASED
    assert {name for name in vars(library) if not name.startswith("_")} == set(library.__all__)


def test_no_script_is_written_that_imports_from_elsewhere():
    result = call(counting, SURFACE)
    description = Description("odd", result, {}, frozenset(), (), Pose(result), result)
    with pytest.raises(TypeError, match="could not import counting"):
        to_script(description, vars(language))
