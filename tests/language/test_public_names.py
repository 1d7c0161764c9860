"""Editors can complete and explain every public name."""

import inspect

import pytest

import shadeloom
from shadeloom.edsl.calls.functions import Function


def members(label, thing):
    yield label, thing
    if inspect.ismodule(thing):
        for name in thing.__all__:
            yield from members(f"{label}.{name}", getattr(thing, name))
    elif inspect.isclass(thing):
        for name, member in vars(thing).items():
            is_field = name in getattr(thing, "_fields", ())
            is_code = inspect.isfunction(member) or isinstance(member, property | Function)
            if is_code and not is_field and not name.startswith("_"):
                yield f"{label}.{name}", member.fget if isinstance(member, property) else member


PUBLIC = {
    label: inspect.unwrap(thing)
    for name in shadeloom.__all__
    for label, thing in members(name, getattr(shadeloom, name))
    if not isinstance(thing, float)
}


def lacks_docstring(thing):
    return not (thing.__doc__ if inspect.isclass(thing) else inspect.getdoc(thing))


def lacks_types(thing):
    if not inspect.isfunction(thing):
        return False
    wanted = {*inspect.signature(thing).parameters, "return"} - {"self", "cls"}
    return not wanted <= thing.__annotations__.keys()


@pytest.mark.parametrize("lacks", [lacks_docstring, lacks_types])
def test_every_public_name_is_described(lacks):
    assert len(PUBLIC) > 200
    assert [label for label, thing in PUBLIC.items() if lacks(thing)] == []
