"""Taking tangents into a function of the shader, and out again, as further parameters."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from ..targets.forms import ATOM, Expression
from ..tracer import places
from ..tracer.body import Body, Variable
from ..tracer.definitions import Argument, Definition, define
from ..tracer.following import new_variable
from ..tracer.location import Location
from ..tracer.places import Subvalue

if TYPE_CHECKING:
    from .tangents import Tangents


class TangentResults:
    """The in-out parameters through which a function gives its result's tangents, if it has any."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self.names: list[str] = []

    def store(self, family: Sequence[Any]) -> None:
        body = self._body
        self.names = self.names or [body.claim("d_result", body.root) for _ in family]
        for name, tangent in zip(self.names, family, strict=True):
            body.statement(f"{body.target.dereference(name)} = {body.use(tangent)[0]};")


class TangentPassage:
    """One call with arguments that have tangents."""

    def __init__(
        self,
        caller: Tangents,
        given: Sequence[Any],
        carried: Sequence[bool],
        in_out: Sequence[bool],
    ) -> None:
        self._caller = caller
        self._carried = [(i, given[i], in_out[i]) for i in range(len(given)) if carried[i]]
        self.key: Hashable = tuple(each.directions for each in caller.layers()), *carried

    def enter(self, body: Body, arguments: Sequence[Any]) -> list[Argument]:
        callee = self._caller.for_callee(body)
        callee.results = self._results = TangentResults(body)
        parameters: list[Argument] = []
        for index, value, changes in self._carried:
            argument, kind = arguments[index], type(value)
            wish = f"d_{argument._variable.name if changes else argument._text}"
            names = [body.claim(wish) for _ in range(callee.size)]
            parameters += [(name, kind, changes) for name in names]
            if changes:
                callee.variables[argument._variable] = [
                    Variable(name, body.target.dereference(name), kind, body.root) for name in names
                ]
            else:
                callee.adopt(argument, [body.value(kind, (name, ATOM)) for name in names])
        body.follower = callee
        return parameters

    def define(
        self, body: Body, wish: str, parameters: Sequence[Argument], origin: Location | None
    ) -> Definition:
        kind: Any = body.result
        outputs = [(name, kind, True) for name in self._results.names]
        definition = define(body, f"{wish}_d", [*parameters, *outputs], origin)
        body.trace.once[TangentPassage, definition.name] = len(outputs)
        return definition

    def arguments(self, definition: Definition) -> list[Expression]:
        caller, body = self._caller, self._caller.body
        texts: list[Expression] = []
        self._lent: list[tuple[Variable | Subvalue, Any, list[Variable]]] = []

        def lend(family: Sequence[Any]) -> list[Variable]:
            copies = [new_variable(body, each, "tangent") for each in family]
            texts.extend((body.target.reference(each.text), ATOM) for each in copies)
            return copies

        may_alias = any(changes for _, _, changes in self._carried)
        with caller.unseen():
            for _, value, changes in self._carried:
                family = caller.family(value)
                if changes:
                    self._lent.append((value._place, type(value), lend(family)))
                else:
                    texts += [body.use(body.settle(x) if may_alias else x) for x in family]
            count = body.trace.once[TangentPassage, definition.name]
            self._outputs = lend([kind._zero() for kind in [definition.result] * count if kind])
        return texts

    def receive(self, result: Any) -> None:
        caller, body = self._caller, self._caller.body
        if self._outputs:
            caller.adopt(result, self._settled(self._outputs))
        for place, kind, copies in self._lent:
            bearer = caller.adopt(body.value(kind, ("", ATOM)), self._settled(copies))
            part = place if isinstance(place, Subvalue) else None
            caller.store(places.path_of(place)[0], bearer, part)

    def _settled(self, variables: Sequence[Variable]) -> list[Any]:
        """Nothing stores to them after the call."""
        return [self._caller.body.value(each.kind, (each.text, ATOM)) for each in variables]
