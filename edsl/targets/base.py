"""What the C-like targets share. A target is mostly tables of types and operations."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import TypeMismatch, Unsupported
from ..tracer.body import INDENT, SPILL_LENGTH, Body, Line
from ..tracer.definitions import Argument
from ..tracer.folding import shortest
from ..tracer.names import Names, identifier
from ..types.arrays import Array, contents
from ..types.numeric import Numeric, Scalar, Vector
from ..types.structs import Struct
from ..types.value import Value, leaves
from .forms import ATOM, SUM, UNARY, Expression, Form, arguments, operand

if TYPE_CHECKING:
    from ..calls.material import Material
    from ..program import Program
    from ..tracer.places import Subvalue
    from ..tracer.trace import Trace


class Target(ABC):
    """The syntax of one language. Its meaning is settled before it gets here: see primitives.py."""

    name: ClassVar[str]
    reserved: ClassVar[frozenset[str]]
    library: ClassVar[frozenset[str]] = frozenset()  # names that only a local may take
    # Keys are tried from the most exact: "add Vec3", "add f32", "add". A vector operation that
    # is missing, or None, is done a component at a time.
    operations: ClassVar[Mapping[str, Form | None]]
    # Set where a function sees its arguments change while it writes its result.
    aliases_arguments: ClassVar[bool] = False
    # A constant table of more numbers than this is put in a buffer.
    largest_table: ClassVar[float] = math.inf
    # Set where a Surface's steps go to the next pixels of a screen, and not along a UV map.
    shades_pixels: ClassVar[bool] = False
    has_swizzles: ClassVar[bool] = True
    has_kernels: ClassVar[bool] = True  # with their buffers, images and thread numbers
    function_prefix: ClassVar[str] = ""
    in_out_type: ClassVar[str]  # how the type {} is written for a parameter that is changed

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._forms: dict[tuple[str, type], Form | None] = {}
        self._numbers: dict[int, tuple[Expression, Value]] = {}  # by id, which the value keeps
        self._prelude: set[str] = set()
        self._type_names: dict[type[Value], str] = {}
        self._field_names: dict[type[Value], list[str]] = {}

    def is_reserved(self, name: str) -> bool:
        return name in self.reserved

    def entry_name(self, wish: str) -> str:
        return self.trace.names.claim(wish)

    def prelude(self, text: str) -> None:
        """Declare a fixed piece of source on first use. The names in it must be reserved."""
        if text not in self._prelude:
            self._prelude.add(text)
            self.trace.declare([(text, None)])

    def unsupported(self, what: str) -> Unsupported:
        return Unsupported(f"{self.name.upper()} cannot express {what}")

    # Types

    def type_name(self, kind: type[Value]) -> str:
        """The type's name, which is declared on first use."""
        name = self._type_names.get(kind)
        if name is None:
            if issubclass(kind, Numeric):
                name = self.numeric_type(kind)
            elif issubclass(kind, Array):
                name = self.array_type(kind)
            else:
                assert issubclass(kind, Struct)
                name = self._struct_type(kind)
            self._type_names[kind] = name
        return name

    def _struct_type(self, kind: type[Struct]) -> str:
        names = Names(self.is_reserved)
        fields = self._field_names[kind] = [names.claim(field) for field in kind._fields]
        types = [self.type_name(member) for member in kind._members()]
        name = self.trace.names.claim(kind.__name__)
        self.trace.declare([(self.struct(name, list(zip(fields, types, strict=True))), None)])
        return name

    def field_name(self, kind: type[Value], index: int) -> str:
        self.type_name(kind)
        return self._field_names[kind][index]

    @abstractmethod
    def numeric_type(self, kind: type[Numeric]) -> str: ...

    @abstractmethod
    def array_type(self, kind: type[Array]) -> str: ...

    def struct(self, name: str, fields: Sequence[tuple[str, str]]) -> str:
        members = "".join(f"{INDENT}{kind} {field};\n" for field, kind in fields)
        return f"struct {name} {{\n{members}}};"

    # Expressions

    def form(self, operation: str, kind: type[Numeric]) -> Form | None:
        """How to write an operation on this type: the first operand's, or the first vector's."""
        key = operation, kind
        if key not in self._forms:
            self._forms[key] = self.find_form(operation, kind)
        return self._forms[key]

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        for key in (f"{operation} {kind.__name__}", f"{operation} {kind._storage}", operation):
            if key in self.operations:
                return self.operations[key]
        return None

    def substitute(
        self, operation: str, kind: type[Numeric]
    ) -> tuple[str, Callable[..., Any]] | None:
        """For an operation without a form: a function's name, and its meaning in the language."""
        return None

    def overload(self, operation: str) -> tuple[str, Form] | None:
        """The name under which an operator can be declared for vectors, and how it is then used."""
        return None

    def literal(self, value: Value) -> Expression:
        """A literal's text: its name, if it was given one."""
        if known := self._numbers.get(id(value)):
            return known[0]
        if hasattr(value, "_text"):
            return self.constant_name(value), ATOM
        if not isinstance(value, Scalar):
            return self.spell(value)
        text = self.number(value._literal, value._storage)
        expression = text, UNARY if text[0] == "-" else ATOM
        self._numbers[id(value)] = expression, value
        return expression

    def constant_name(self, value: Value) -> str:
        key = "constant", getattr(value, "_text", ""), contents(value)
        if key not in self.trace.once:
            name = self.trace.names.claim(getattr(value, "_text", "table"))
            self.trace.once[key] = self.global_constant(name, value)
        return str(self.trace.once[key])

    def spell(self, value: Value) -> Expression:
        """A literal, written out."""
        content = value._literal
        if isinstance(value, Struct):
            value._spelled()
        if isinstance(value, Array) and not any(leaf._literal for leaf in leaves(value)):
            return self.construct(type(value), [])
        if isinstance(value, Scalar):
            text = self.number(content, value._storage)
            return text, UNARY if text[0] == "-" else ATOM
        members = [self.spell(value._member(index)) for index in range(len(content))]
        if isinstance(value, Vector) and len(set(members)) == 1:
            return self.splat(type(value), members[0])
        return self.construct(type(value), members)

    def spell_in_rows(self, value: Value) -> str:
        """A literal for file scope: if it is long, in rows, and with the names of its fields."""
        text = self.spell(value)[0]
        if len(text) <= SPILL_LENGTH:
            return text
        members = [self.spell(member)[0] for member in value._literal]
        if isinstance(value, Struct):
            named = zip(value._fields, members, strict=True)
            members = [f"/* {identifier(field)} */ {member}" for field, member in named]
        in_a_row = 1 if value._members()[0]._members() or isinstance(value, Struct) else 8
        rows = [
            (member if index % in_a_row else f"\n{INDENT}{member}", ATOM)
            for index, member in enumerate(members)
        ]
        return self.construct(type(value), rows)[0].replace(" \n", "\n")

    def number(self, number: Any, storage: str) -> str:
        if storage == "bool":
            return "true" if number else "false"
        if storage != "f32":
            return f"{number}u" if storage == "u32" else str(number)
        if not math.isfinite(number):
            raise TypeMismatch(f"a Float constant must be finite, up to 3.4e38, not {number}")
        return repr(shortest(number))

    def construct(self, kind: type[Value], members: Sequence[Expression]) -> Expression:
        """A vector, struct or array from all of its members. An array from none is zeros."""
        return f"{self.type_name(kind)}({arguments(members)})", ATOM

    def splat(self, kind: type[Vector], scalar: Expression) -> Expression:
        return self.construct(kind, [scalar])

    def component(self, vector: Expression, kind: type[Vector], index: int) -> str:
        return f"{operand(vector)}.{'xyzw'[index]}"

    def swizzle(self, vector: Expression, indices: Sequence[int]) -> str | None:
        """Several components at once, or None to have them gathered one by one."""
        letters = "".join("xyzw"[index] for index in indices)
        return f"{operand(vector)}.{letters}" if self.has_swizzles else None

    def field(self, whole: Expression, kind: type[Value], index: int) -> str:
        return f"{operand(whole)}.{self.field_name(kind, index)}"

    def element(self, array: Expression, kind: type[Array], index: str) -> str:
        return f"{operand(array)}[{index}]"

    def uniform(self, field: str) -> str:
        return f"params.{field}"

    def reference(self, variable: str) -> str:
        """The argument for an in-out parameter."""
        return variable

    def dereference(self, parameter: str) -> str:
        """An in-out parameter, inside its function."""
        return parameter

    def attribute(self, name: str, surface: Value) -> tuple[Any, Any] | None:
        """A mesh attribute as a Vec4, and whether it exists, where no buffer supplies them."""
        return None

    def own_input(self, name: str, annotation: Any, given: Any) -> Any:
        """A parameter, buffer or image, where there is no uniform block or binding to hold it.

        `given` is a parameter's Control, or the pixels of an image that the program holds.
        """
        return None

    def reading(self, field: str) -> None:  # noqa: B027 (most targets have every field)
        """Told of each field of a Surface that is read, by its name in `Program.reads`."""

    # Statements

    def constant(self, name: str, kind: type[Value], text: str) -> str:
        return f"const {self.type_name(kind)} {name} = {text};"

    def variable(self, name: str, kind: type[Value], text: str) -> str:
        return f"{self.type_name(kind)} {name} = {text};"

    def assignment(self, place: Subvalue, text: str, value: str) -> str:
        """A store to a part of a variable, which is written as `text`."""
        return f"{text} = {value};"

    def scratch(self, name: str, kind: type[Value], zero: str) -> str:
        """A variable that need not be cleared."""
        return self.variable(name, kind, zero)

    def for_header(self, index: str, kind: type[Value], start: str, test: str, step: str) -> str:
        return f"for ({self.variable(index, kind, start)} {test}; {step}) {{"

    def increment(self, index: str, step: Expression) -> str:
        return f"{index}++" if step[0] in ("1", "1u") else f"{index} += {operand(step, SUM)}"

    def endless_loop(self) -> str:
        return "while (true) {"

    def loop_guard(self) -> str | None:
        """Told before a loop that might never end. Gives a statement for each round, if any."""
        return None

    # Functions and programs

    def function_header(
        self,
        name: str,
        parameters: Sequence[Argument],
        result: type[Value] | None,
        needs: list[str],
    ) -> str:
        """Up to the opening brace. `needs` is what `passed` gave for this function."""
        declared = [
            f"{(self.in_out_type if in_out else '{}').format(self.type_name(kind))} {parameter}"
            for parameter, kind, in_out in parameters
        ]
        declared += map(self.declared_need, needs)
        returns = self.type_name(result) if result else "void"
        return f"{self.function_prefix}{returns} {name}({', '.join(declared)}) {{"

    def declared_need(self, need: str) -> str:
        """One of those that `passed` gives, as a parameter of a C-like function."""
        raise NotImplementedError

    @abstractmethod
    def passed(self, needs: set[str]) -> list[str]:
        """Those implicit inputs that a function gets as extra arguments of the same name.

        Each is "params", "thread", or a key of `Trace.storage`.
        """

    @abstractmethod
    def global_constant(self, name: str, value: Value) -> str:
        """Declare a literal at file scope, and give the text that reads it."""

    def shared(self, name: str, kind: type[Value]) -> str:
        """The declaration of workgroup memory, which must be zero when a kernel starts."""
        raise self.unsupported("workgroup memory")

    def barrier(self) -> str:
        """Wait for the workgroup, and see its stores to workgroup memory and buffers."""
        raise self.unsupported("a barrier")

    def atomic(self, operation: str, element: str, operands: Sequence[str]) -> str:
        """One of load, store, add, min, max, and, or, xor, exchange and compare_exchange."""
        raise self.unsupported("atomics")

    def check_kernel_feature(self, what: str) -> None:
        """Refuse buffers, images or thread numbers, if the target has none."""
        if not self.has_kernels:
            raise self.unsupported(f"{what}: bake this, or use the wgsl or cuda target")

    def kernel(self, name: str, body: Body) -> list[Line]:
        """The whole source, around the body of its entry point.

        The entry defines `thread`, an IVec3. Threads outside `params.grid` leave at once, unless
        the body has a barrier.
        """
        raise self.unsupported("a kernel")

    def material(self, material: Material, fixed: Mapping[str, Any]) -> Program | None:
        """A material as the renderer's own kind of shader, or None to have it made a kernel."""
        return None
