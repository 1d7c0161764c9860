"""Strict JSON, checked against the published schema.

Only the keywords that the schema uses are known here. The jsonschema package has a compiled
dependency that an extension would have to carry, and the tests hold this reader to its verdicts.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import BadBundle

SCHEMA_FILE = Path(__file__).parents[2] / "hosts" / "bundle.schema.json"
MOST_DEPTH = 100

_TYPES = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}


@cache
def schema() -> dict[str, Any]:
    """The manifest's schema."""
    return dict(json.loads(SCHEMA_FILE.read_bytes()))


def parse(content: bytes, name: str) -> Any:
    """Refuses what JSON readers disagree about: repeated keys, huge numbers, broken text."""
    try:
        document = json.loads(content.decode("utf-8-sig"), object_pairs_hook=_without_repeats)
        _check_plain(document, 0)
    except (ValueError, RecursionError) as error:
        reason = "it nests too deeply" if isinstance(error, RecursionError) else str(error)[:200]
        raise BadBundle(f"{name} is not sound JSON: {reason}") from None
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a key")
    return found


def _check_plain(value: Any, depth: int) -> None:
    if depth > MOST_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_plain(item, depth + 1)
    elif isinstance(value, str) and b"\0" in value.encode():
        raise ValueError("a text holds a null character")
    elif isinstance(value, int | float) and not abs(value) < 1e300:
        raise ValueError("a number is out of range")


def check(document: Any, rules: Mapping[str, Any], name: str) -> None:
    """Raises at the first place where a document breaks the rules."""
    for fault in _faults(document, rules, name):
        raise BadBundle(fault)


def _faults(value: Any, rules: Mapping[str, Any], at: str) -> Iterator[str]:
    if "$ref" in rules:
        rules = schema()["$defs"][rules["$ref"].rpartition("/")[2]]
    if "oneOf" in rules:
        yield from _choice_faults(value, rules["oneOf"], at)
    kinds = rules.get("type", _TYPES)
    kinds = [kinds] if isinstance(kinds, str) else kinds
    allowed = [rules["const"]] if "const" in rules else rules.get("enum")
    if not any(type(value) in _TYPES[kind] for kind in kinds):
        yield f"{at} must be of type {' or '.join(kinds)}, not {_short(value)}"
    elif allowed and not any(type(value) is type(each) and value == each for each in allowed):
        yield f"{at} must be {' or '.join(map(json.dumps, allowed))}, not {_short(value)}"
    elif isinstance(value, dict):
        yield from _object_faults(value, rules, at)
    elif not _is_within(value, rules):
        yield f"{at} cannot be {_short(value)}"
    elif isinstance(value, list):
        for index, item in enumerate(value if "items" in rules else ()):
            yield from _faults(item, rules["items"], f"{at}[{index}]")


def _choice_faults(value: Any, choices: list[Any], at: str) -> Iterator[str]:
    """Each choice is told by its first property."""
    key = choices[0]["required"][0]
    by_tag = {choice["properties"][key]["const"]: choice for choice in choices}
    tagged = {"type": "object", "required": [key], "properties": {key: {"enum": list(by_tag)}}}
    yield from _faults(value, tagged, at)
    yield from _faults(value, by_tag[value[key]], at)


def _object_faults(value: dict[str, Any], rules: Mapping[str, Any], at: str) -> Iterator[str]:
    for key in rules.get("required", ()):
        if key not in value:
            yield f"{at} lacks {key}"
    for key, item in value.items():
        if "propertyNames" in rules:
            yield from _faults(key, rules["propertyNames"], f"a path in {at}")
        inner = rules.get("properties", {}).get(key, rules.get("additionalProperties", {}))
        if inner is False:
            yield f"{at} has no use for {_short(key)}"
        elif inner:
            yield from _faults(item, inner, f"{at}.{key}")


def _is_within(value: Any, rules: Mapping[str, Any]) -> bool:
    if isinstance(value, str | list):
        unit = "Length" if isinstance(value, str) else "Items"
        if not rules.get(f"min{unit}", 0) <= len(value) <= rules.get(f"max{unit}", math.inf):
            return False
        return "pattern" not in rules or bool(re.fullmatch(rules["pattern"], str(value), re.ASCII))
    if "multipleOf" in rules and value % rules["multipleOf"]:
        return False
    return bool(rules.get("minimum", -math.inf) <= value <= rules.get("maximum", math.inf))


def _short(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def to_text(value: Any, indent: int = 0) -> str:
    """JSON in which whatever fits a line is on one."""
    line = json.dumps(value, allow_nan=False)
    if len(line) + indent <= 100 or not isinstance(value, dict | list | tuple):
        return line
    margin = "\n" + " " * (indent + 2)
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {to_text(item, indent + 2)}" for key, item in value.items()]
    else:
        items = [to_text(item, indent + 2) for item in value]
    return f"{line[0]}{margin}{f',{margin}'.join(items)}{margin[:-2]}{line[-1]}"
