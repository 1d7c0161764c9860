"""Open Shading Language, for Cycles' Script node.

Bool and UInt are `int`. Two or three Floats are a `vector`, whose third component is never read in
a Vec2. Other vectors, and arrays, are structs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..tracer.body import INDENT, active
from ..types.arrays import Array
from ..types.numeric import Numeric, Vector
from ..types.structs import Struct
from ..types.value import Value
from .base import Target
from .forms import (
    ATOM,
    C_OPERATORS,
    COMPARISON,
    SUM,
    Expression,
    Form,
    arguments,
    call,
    conditional,
    template,
)
from .osl_operations import SUBSTITUTES
from .osl_shader import ShaderWriter
from .reserved import OSL_LIBRARY, OSL_WORDS

if TYPE_CHECKING:
    from ..calls.material import Material
    from ..program import Program
    from ..tracer.trace import Trace

_BY_COMPONENT = (
    "abs acos asin atan atan2 ceil cos cosh exp exp2 floor log log2 max min mix pow sin sinh sqrt "
    "tan tanh trunc"
).split()
_ON_VECTORS = frozenset([*_BY_COMPONENT, *"add sub mul div neg select sign".split()])
_COUNT_ROUND = """\
void count_round(output int rounds) {
    if (++rounds > 65535) {
        error("a loop never ends, or has more than 65,535 rounds");
        exit();
    }
}"""
_ON_TRIPLES = frozenset(["cross", "dot", "length"])


def _is_builtin(kind: type[Value]) -> bool:
    """Whether OSL has the type itself, and needs no struct for it."""
    if not issubclass(kind, Numeric):
        return False
    return kind._size == 1 or (kind._storage == "f32" and kind._size < 4)


def _holds_array(kind: type[Value]) -> bool:
    return issubclass(kind, Array) or any(map(_holds_array, set(kind._members())))


def _is_variable(text: str) -> bool:
    """Whether it is a name with fields and indices after it, and no call or operator."""
    depth = 0
    for character in text:
        depth += (character == "[") - (character == "]")
        if not depth and not (character.isalnum() or character in "_.]"):
            return False
    return True


class OSL(Target):
    """There are no global variables, so functions that read sockets take `params`."""

    name = "osl"
    has_swizzles = has_kernels = False
    in_out_type = "output {}"
    reserved = OSL_WORDS
    library = OSL_LIBRARY
    aliases_arguments = True
    operations = {  # noqa: RUF012 (a ClassVar in the base)
        **C_OPERATORS,
        **{name: call(name) for name in [*_BY_COMPONENT, *_ON_TRIPLES]},
        **{name: call(name) for name in ("logb", "isnan", "isfinite")},
        "sign f32": call("sign"),
        "select": conditional,
        "round_away": call("round"),
        "truncate": call("int"),
        "convert:f32": call("float"),
        "convert:i32": lambda same: same,
        "convert:u32": lambda same: same,
        "convert:bool": template("{0} != 0", COMPARISON, SUM),
    }

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self._shader = ShaderWriter(self)
        self.vector_structs: list[str] = []  # these go first, as Params may need them
        self._makers: dict[tuple[type[Value], bool], str] = {}

    def numeric_type(self, kind: type[Numeric]) -> str:
        single = "float" if kind._storage == "f32" else "int"
        if _is_builtin(kind):
            return single if kind._size == 1 else "vector"
        fields = " ".join(f"{single} {letter};" for letter in "xyzw"[: kind._size])
        self.vector_structs.append(f"struct {kind.__name__} {{ {fields} }};")
        return kind.__name__

    def array_type(self, kind: type[Array]) -> str:
        if _holds_array(kind._element):
            raise self.unsupported("an array inside an array's elements: use one flat Array")
        items = f"items[{kind._length}]", self.type_name(kind._element)
        name = self.trace.names.claim(kind.__name__)
        self.trace.declare([(self.struct(name, [items]), None)])
        return name

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        if kind._size == 1:
            is_native = (operation, kind._storage) not in SUBSTITUTES
        else:
            is_native = operation in _ON_VECTORS or (operation in _ON_TRIPLES and kind._size == 3)
            is_native &= _is_builtin(kind)
        return super().find_form(operation, kind) if is_native else None

    def substitute(
        self, operation: str, kind: type[Numeric]
    ) -> tuple[str, Callable[..., Any]] | None:
        return SUBSTITUTES.get((operation, kind._storage)) if kind._size == 1 else None

    def number(self, number: Any, storage: str) -> str:
        if storage == "f32":
            return super().number(number, storage)
        return str(int(number)) if abs(number) < 2**31 else f"0x{number % 2**32:X}"

    def construct(self, kind: type[Value], members: Sequence[Expression]) -> Expression:
        name = self.type_name(kind)
        if not members or not all(map(_is_builtin, set(kind._members()))):
            return call(self._maker(kind, bool(members)))(*members)
        if issubclass(kind, Array):
            # In {a, b ? c : d}, OSL's compiler silently stores the choice in the wrong element.
            if any("?" in text for text, _ in members):
                return call(self._maker(kind, True))(*members)
            return f"{name}({{{arguments(members)}}})", ATOM
        padding = [("0.0", ATOM)] if name == "vector" and len(members) == 2 else []
        return call(name)(*members, *padding)

    def _maker(self, kind: type[Value], has_members: bool) -> str:
        """OSL's own constructors silently drop members that are struct variables."""
        if (kind, has_members) in self._makers:
            return self._makers[kind, has_members]
        whole, members = self.type_name(kind), kind._members()
        if has_members:
            declared = [f"{self.type_name(each)} m{index}" for index, each in enumerate(members)]
            lines = [f"made.{self._slot(kind, i)} = m{i};" for i in range(len(members))]
        else:
            declared = []
            lines = [
                self.variable("zero", members[0], self.spell(members[0]._zero())[0]),
                f"for (int i = 0; i < {len(members)}; i++) {{ made.items[i] = zero; }}",
            ]
        name = self.trace.names.claim(f"{'make' if has_members else 'zero'}_{whole}")
        body = "".join(f"{INDENT}{line}\n" for line in [f"{whole} made;", *lines, "return made;"])
        self.trace.declare([(f"{whole} {name}({', '.join(declared)}) {{\n{body}}}", None)])
        self._makers[kind, has_members] = name
        return name

    def _slot(self, kind: type[Value], index: int) -> str:
        return self.field_name(kind, index) if issubclass(kind, Struct) else f"items[{index}]"

    def splat(self, kind: type[Vector], scalar: Expression) -> Expression:
        if _is_builtin(kind):
            return call("vector")(scalar)
        return self.construct(kind, [scalar] * kind._size)

    def _held(self, whole: Expression, kind: type[Value]) -> str:
        """OSL takes parts only of variables."""
        if _is_variable(whole[0]):
            return whole[0]
        body = active()
        name = body.claim("t")
        body.emit(self.variable(name, kind, whole[0]))
        return name

    def component(self, vector: Expression, kind: type[Vector], index: int) -> str:
        return f"{self._held(vector, kind)}.{'xyzw'[index]}"

    def field(self, whole: Expression, kind: type[Value], index: int) -> str:
        self._shader.note_read(kind, index)
        return f"{self._held(whole, kind)}.{self.field_name(kind, index)}"

    def element(self, array: Expression, kind: type[Array], index: str) -> str:
        return f"{self._held(array, kind)}.items[{index}]"

    def attribute(self, name: str, surface: Value) -> tuple[Any, Any]:
        return self._shader.attribute(name, surface)

    def constant(self, name: str, kind: type[Value], text: str) -> str:
        return self.variable(name, kind, text)

    def endless_loop(self) -> str:
        return "while (1) {"

    def loop_guard(self) -> str:
        # Nothing else would stop it, and Blender would hang.
        self.prelude(_COUNT_ROUND)
        body = active()
        name = body.claim("rounds")
        body.statement(f"int {name} = 0;")
        return f"count_round({name});"

    def declared_need(self, need: str) -> str:
        return f"Params {need}"

    def passed(self, needs: set[str]) -> list[str]:
        return ["params"] if "params" in needs else []

    def global_constant(self, name: str, value: Value) -> str:
        kind, text = type(value), self.spell(value)[0]
        self.trace.declare([(f"{self.type_name(kind)} {name}() {{ return {text}; }}", None)])
        return f"{name}()"

    def material(self, material: Material, fixed: Mapping[str, Any]) -> Program:
        return self._shader.write(material, fixed)
