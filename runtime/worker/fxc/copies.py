"""FXC cannot store by a computed index into an array that is a member of a local struct.

It can store into a copy of that array, which is then put back.
"""

from __future__ import annotations

import re

_LOCAL = re.compile(r"\bvar\s+(\w+)|(\w+)\s*:\s*ptr<\s*function")
_ROOT = re.compile(r"(?<=[{};])\s*(\w+|\(\*\w+\))(?=[.\[])")
_MEMBER = re.compile(r"\.\w+")
_ASSIGNMENT = re.compile(r" *[-+*/|^]?=(?!=)[^;{}\n]*;")
_BRACKET = re.compile(r"[\[\]]")


def storing_through_copies(source: str) -> str:
    """The source, changed line for line, with the same meaning."""
    names = {name for found in _LOCAL.findall(source) for name in found if name}
    names -= set(re.findall(r"\bvar\s*<[^>]*>\s*(\w+)", source))  # Other threads may see those.
    pieces, done = [], 0
    for root in _ROOT.finditer(source):
        if root.start() < done or root[1].strip("(*)") not in names:
            continue
        steps, end = _path(source, root.end())
        if _needs_copy(steps) and (assignment := _ASSIGNMENT.match(source, end)):
            pieces += [source[done : root.start(1)], _store(root[1], steps, assignment[0])]
            done = assignment.end()
    return "".join([*pieces, source[done:]])


def _path(source: str, at: int) -> tuple[list[str], int]:
    """The members and indices that follow, and where they end."""
    steps = []
    while (member := _MEMBER.match(source, at)) or source.startswith("[", at):
        end = member.end() if member else _closed(source, at)
        steps.append(source[at:end])
        at = end
    return steps, at


def _closed(source: str, at: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(source, at):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    return len(source)


def _is_computed(step: str) -> bool:
    return step[0] == "[" and not step[1:-1].isdigit()


def _needs_copy(steps: list[str]) -> bool:
    first_member = next((at for at, step in enumerate(steps) if step[0] == "."), len(steps))
    return any(map(_is_computed, steps[first_member:]))


def _store(place: str, steps: list[str], assignment: str) -> str:
    before, after, is_member = [], list[str](), False
    for number, step in enumerate(steps):
        if not _is_computed(step):
            place, is_member = place + step, is_member or step[0] == "."
            continue
        before.append(f"let index__{number} = {step[1:-1]};")
        if is_member:
            before.append(f"var copy__{number} = {place};")
            after.insert(0, f"{place} = copy__{number};")
            place, is_member = f"copy__{number}", False
        place += f"[index__{number}]"
    return " ".join(["{", *before, place + assignment, *after, "}"])
