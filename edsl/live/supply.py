"""Where a live shader's parameters come from: uniforms, arguments, or constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..derivatives.footprints import FADING
from ..derivatives.surfaces import FOOTPRINT
from ..errors import TypeMismatch
from ..tracer.inputs import describe_parameter
from ..tracer.names import Names, identifier
from ..tracer.signature import ABSENT, Control
from ..types.basic_types import Float
from ..types.buffers import is_resource_annotation
from ..types.matrices import Matrix
from ..types.numeric import Numeric
from ..types.structs import Struct
from ..types.surface import FRAME, POSE_VALUES, TIME
from ..types.value import coerce
from .images import Images
from .interface import CLOCK, POSE, Input, LiveOptions, Uniform
from .mesh import MeshInputs

if TYPE_CHECKING:
    from ..targets.raster import RasterTarget

CONTEXT = "context"  # a struct that functions pass on, as some engines allow no global variable
BUILT_INS = "built-in "  # before the name of each, as a function's need
_FED = {TIME: (CLOCK, "time"), FRAME: (CLOCK, "frame"), **{n: (POSE, n) for n in POSE_VALUES}}

Path = tuple[str | int, ...]


class _Prefixed(Names):
    def __init__(self, prefix: str, taken_elsewhere: Callable[[str], bool]) -> None:
        super().__init__(taken_elsewhere)
        self._prefix = prefix

    def claim(self, wish: str) -> str:
        return super().claim(self._prefix + identifier(wish))


class Supply:
    """Records all that a trace takes from outside."""

    def __init__(self, target: RasterTarget) -> None:
        self.target, self.options = target, LiveOptions()
        self.values: Mapping[str, Any] = {}
        self.uniforms: list[Uniform] = []
        self.fed: list[tuple[Input, Any]] = []  # each with its type; all are in the context
        self.context: list[tuple[str, str]] = []  # names and types
        self.built_ins: dict[str, tuple[str, Any, str]] = {}  # each one's field, type and stage
        self.mesh, self.images = MeshInputs(self), Images(self)
        self._context_names = Names(target.is_reserved)
        self._inputs: dict[str, tuple[Any, Any]] = {}

    def begin(self, options: LiveOptions, values: Mapping[str, Any], wants: dict[Any, Any]) -> None:
        """Call it before anything is traced. For `wants`, see `surfaces.on_its_own`."""
        self.wants = wants
        trace, self.options, self.values = self.target.trace, options, values
        trace.names = _Prefixed(options.prefix, trace._is_local_or_reserved)
        self.context_type = trace.names.claim("Context")
        self.block_name = trace.names.claim("Parameters")
        trace.once["masks"] = self.mesh.mask

    def type_of(self, kind: Any) -> str:
        """Matrices cross the border as the language's own."""
        if issubclass(kind, Matrix):
            return self.target.matrix_type(len(kind._fields))
        return self.target.type_name(kind)

    def claim(self, wish: str, kind: Any) -> str:
        """A field of the context."""
        name = self._context_names.claim(wish)
        self.context.append((name, self.type_of(kind)))
        return name

    def read(self, kind: Any, text: str, source: str) -> Any:
        """What has a `type_of`, as a value."""
        value = self.target.trace.implicit_value
        if not issubclass(kind, Matrix):
            return value(kind, text, source)
        rows = enumerate(kind._members())
        return kind(*(value(row, self.target.matrix_row(text, i), source) for i, row in rows))

    def in_context(self, kind: Any, name: str) -> Any:
        return self.read(kind, f"{CONTEXT}.{name}", CONTEXT)

    def feed(self, wish: str, kind: Any, role: str, source: str, **more: Any) -> str:
        """A new input, and its name."""
        name = self.claim(wish, kind)
        self.fed.append((Input(name, self.type_of(kind), role, source, **more), kind))
        return name

    def passed(self, needs: set[str]) -> list[str]:
        names = [CONTEXT] * any(need == CONTEXT or need.startswith(BUILT_INS) for need in needs)
        if self.options.as_arguments:
            used = (each for each in self.images.samplers if each.name in needs)
            names += [name for sampler in used for name, _ in sampler.variables]
        return names

    def declaration_of(self, need: str) -> str:
        """As a function's parameter."""
        kinds = {name: kind for each in self.images.samplers for name, kind in each.variables}
        return f"{kinds.get(need, self.context_type)} {need}"

    def input(self, name: str, annotation: Any, given: Any) -> Any:
        """See `Target.own_input`."""
        is_resource = is_resource_annotation(annotation)
        if is_resource and given is not None:
            return self.images.resource(name, annotation, given)
        if name not in self._inputs:
            if is_resource:
                made = self.images.resource(name, annotation, self.values.get(name))
                self._inputs[name] = annotation, lambda: made
            else:
                self._inputs[name] = annotation, self._parameter(name, annotation, given)
        first, read = self._inputs[name]
        if first != annotation:
            raise TypeMismatch(f"the input {name} is declared twice, with different types")
        return read()

    def _parameter(self, name: str, kind: Any, control: Control) -> Callable[[], Any]:
        if name in (FOOTPRINT, FADING):
            return lambda: Float(1)
        if name in _FED and self.mesh.is_in_material:
            field = self.feed(_FED[name][1], kind, *_FED[name])
            return lambda: self.in_context(kind, field)
        self.target.trace.parameters.append(describe_parameter(name, kind, control))
        given = self.values.get(name, control.default)
        value = None if given is ABSENT else coerce(given, kind, name)
        if value is not None and name in self.options.constants:
            return lambda: value
        places = [self._uniform(name, control, *part) for part in _parts(kind, value, ())]
        return lambda: self._gathered(kind, iter(places))

    def _uniform(
        self, parameter: str, control: Control, kind: Any, value: Any, path: Path
    ) -> tuple[str, str]:
        wish = "_".join(map(str, (parameter, *path)))
        if self.options.as_arguments:
            name = self.claim(wish, kind)
            place = f"{CONTEXT}.{name}", CONTEXT
        else:
            name = self.target.uniform_name(wish)
            place = name, "uniform"
        default = None if value is None else value.plain()
        about = parameter, path, default, control.min, control.max, control.description
        self.uniforms.append(Uniform(name, self.type_of(kind), kind._layout, *about))
        return place

    def _gathered(self, kind: Any, places: Iterator[tuple[str, str]]) -> Any:
        if issubclass(kind, Numeric | Matrix):
            return self.read(kind, *next(places))
        return kind._assemble([self._gathered(member, places) for member in kind._members()])

    def declarations(self) -> list[str]:
        """Of the uniforms and the samplers."""
        if self.options.as_arguments:
            return []
        members = [(each.name, each.type) for each in self.uniforms]
        variables = [pair for each in self.images.samplers for pair in each.variables]
        uniforms = self.target.uniform_block(members) if members else []
        lines = uniforms + (self.target.sampler_block(variables) if variables else [])
        return lines + [""] * bool(lines)


def _parts(kind: Any, value: Any, path: Path) -> Iterator[tuple[Any, Any, Path]]:
    if issubclass(kind, Numeric | Matrix):
        yield kind, value, path
        return
    for index, member in enumerate(kind._members()):
        step = list(kind._fields)[index] if issubclass(kind, Struct) else index
        yield from _parts(member, None if value is None else value._member(index), (*path, step))
