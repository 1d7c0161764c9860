"""Taking drifts into a function of the shader, and out again, as further parameters."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from ..targets.forms import ATOM, Expression
from ..tracer.body import Body
from ..tracer.definitions import Argument, Definition, define
from ..tracer.following import new_variable
from ..tracer.location import Location
from ..types.basic_types import Vec4
from .drift import Drift, Drifts, Path, place_among

if TYPE_CHECKING:
    from .follower import Follower


class Results:
    """The in-out parameters through which a function gives its result's drifts."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self.names: dict[Path, str] = {}
        self.smooth: set[Path] = set()

    def store(self, drifts: Drifts, some_place: Any) -> None:
        body = self._body
        for path, drift in drifts.items():
            if path not in self.names:
                self.names[path] = body.claim("result_drift", body.root)
            if drift.place is not None:
                self.smooth.add(path)
            text = body.use(drift.packed(some_place))[0]
            body.statement(f"{body.target.dereference(self.names[path])} = {text};")


class Passage:
    """One call with arguments that drift."""

    def __init__(self, caller: Follower, drifts: Sequence[Drifts]) -> None:
        self._caller, self._drifts = caller, drifts
        shapes = (tuple((path, x.place is None) for path, x in each.items()) for each in drifts)
        # Each line or node gets a copy of the function, so that its faults can be told apart.
        self.key: Hashable = caller.tile.subject, *shapes

    def enter(self, body: Body, arguments: Sequence[Any]) -> list[Argument]:
        follower = self._callee = self._caller.for_callee(body, (body.name, self.key))
        parameters: list[Argument] = []
        for argument, drifts in zip(arguments, self._drifts, strict=True):
            inside = {}
            for path, drift in drifts.items():
                parameters.append((body.claim("drift"), Vec4, False))
                both = body.value(Vec4, (parameters[-1][0], ATOM))
                inside[path] = Drift.unpacked(both, drift.place is not None)
            if inside:
                follower.mark(argument, inside)
            if (place := place_among(inside.values())) is not None:
                follower.some_place = place
        body.follower = follower
        return parameters

    def define(
        self, body: Body, wish: str, parameters: Sequence[Argument], origin: Location | None
    ) -> Definition:
        results = self._callee.results
        outputs: list[Argument] = [(name, Vec4, True) for name in results.names.values()]
        definition = define(body, wish, [*parameters, *outputs], origin)
        body.trace.once[Passage, definition.name] = results
        return definition

    def arguments(self, definition: Definition) -> list[Expression]:
        body, place = self._caller.body, self._caller.some_place
        self._results: Results = body.trace.once[Passage, definition.name]
        given = [drift.packed(place) for each in self._drifts for drift in each.values()]
        self._outputs = {
            path: new_variable(body, Vec4(0, 0, place), "drift") for path in self._results.names
        }
        references = [(body.target.reference(each.text), ATOM) for each in self._outputs.values()]
        return [*map(body.use, given), *references]

    def receive(self, result: Any) -> None:
        body, smooth = self._caller.body, self._results.smooth
        found = {
            path: Drift.unpacked(body.settle(body.read(output), "drift"), path in smooth)
            for path, output in self._outputs.items()
        }
        if found:
            self._caller.mark(result, found)
