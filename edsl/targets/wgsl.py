"""WGSL, for wgpu and WebGPU."""

from __future__ import annotations

from collections.abc import Sequence

from ..tracer.body import INDENT, Body, Line, active
from ..tracer.definitions import Argument
from ..tracer.trace import Storage
from ..types.arrays import Array
from ..types.numeric import Numeric
from ..types.value import Value
from .base import Target
from .forms import ATOM, C_OPERATORS, Form, call, template
from .reserved import WGSL_WORDS

# Not asin and acos, which some drivers get wrong in the fourth digit.
_SAME_NAME = (
    "abs all any atan atan2 ceil cos cosh cross dot exp exp2 floor fract length log "
    "log2 max min mix pow round saturate sign sin sinh sqrt tan tanh trunc"
)
_LARGEST_FLOAT = {"i32": "2147483520.0", "u32": "4294967040.0"}
_LARGEST_INTEGER = {"i32": "2147483647", "u32": "4294967295u"}


class WGSL(Target):
    """Bindings and uniforms are globals here, so only `thread` is passed from call to call."""

    name = "wgsl"
    reserved = WGSL_WORDS
    largest_table = 128  # software drivers fill a copy for each thread
    operations = {  # noqa: RUF012 (a ClassVar in the base)
        **C_OPERATORS,
        **{name: call(name) for name in _SAME_NAME.split()},
        "select": lambda chosen, other, condition: call("select")(other, chosen, condition),
        "count_bits": call("countOneBits"),
        "leading_zeros": call("countLeadingZeros"),
    }

    def numeric_type(self, kind: type[Numeric]) -> str:
        return self._numeric(kind._storage, kind._size)

    @staticmethod
    def _numeric(storage: str, size: int) -> str:
        if size == 1:
            return storage
        return f"vec{size}<bool>" if storage == "bool" else f"vec{size}{storage[0]}"

    def array_type(self, kind: type[Array]) -> str:
        return f"array<{self.type_name(kind._element)}, {kind._length}>"

    def struct(self, name: str, fields: Sequence[tuple[str, str]]) -> str:
        members = "".join(f"{INDENT}{field}: {kind},\n" for field, kind in fields)
        return f"struct {name} {{\n{members}}}"

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        verb, _, storage = operation.partition(":")
        if verb == "convert" and kind._storage == "f32" and storage in _LARGEST_FLOAT:
            return call(self._saturating(storage, kind._size))
        if verb in ("convert", "bitcast"):
            name = self._numeric(storage, kind._size)
            return call(name if verb == "convert" else f"bitcast<{name}>")
        if operation == "neg" and kind._storage == "u32":
            return template("(0u - {0})", loosest=ATOM)
        return super().find_form(operation, kind)

    def _saturating(self, storage: str, size: int) -> str:
        """WGSL's own conversion stops at the last float in range, short of the largest integer."""
        result, source = self._numeric(storage, size), self._numeric("f32", size)
        key = "saturating", result
        if key not in self.trace.once:
            name = self.trace.once[key] = self.trace.names.claim(f"to_{result}")
            top, limit = _LARGEST_INTEGER[storage], _LARGEST_FLOAT[storage]
            choice = f"select({result}(x), {result}({top}), x > {source}({limit}))"
            text = f"fn {name}(x: {source}) -> {result} {{\n{INDENT}return {choice};\n}}"
            self.trace.declare([(text, None)])
        return str(self.trace.once[key])

    def number(self, number: float, storage: str) -> str:
        if storage == "i32" and number == -(2**31):
            return "i32(-2147483648)"
        return super().number(number, storage)

    def reference(self, variable: str) -> str:
        return variable[2:-1] if variable.startswith("(*") else f"&{variable}"

    def dereference(self, parameter: str) -> str:
        return f"(*{parameter})"

    def constant(self, name: str, kind: type[Value], text: str) -> str:
        self.type_name(kind)
        return f"let {name} = {text};"

    def variable(self, name: str, kind: type[Value], text: str) -> str:
        self.type_name(kind)
        return f"var {name} = {text};"

    def endless_loop(self) -> str:
        return "loop {"

    def function_header(
        self,
        name: str,
        parameters: Sequence[Argument],
        result: type[Value] | None,
        needs: list[str],
    ) -> str:
        declared = []
        for parameter, kind, in_out in parameters:
            written = self.type_name(kind)
            declared.append(f"{parameter}: {f'ptr<function, {written}>' if in_out else written}")
        declared += [f"{need}: vec3i" for need in needs]
        returns = f" -> {self.type_name(result)}" if result else ""
        return f"fn {name}({', '.join(declared)}){returns} {{"

    def passed(self, needs: set[str]) -> list[str]:
        return ["thread"] if "thread" in needs else []

    def global_constant(self, name: str, value: Value) -> str:
        # Not `const`: the compiler would evaluate it by its own rules, and refuse an overflow.
        declared = f"{name}: {self.type_name(type(value))}"
        self.trace.declare([(f"var<private> {declared} = {self.spell_in_rows(value)};", None)])
        return name

    def shared(self, name: str, kind: type[Value]) -> str:
        return f"var<workgroup> {name}: {self.type_name(kind)};"

    def barrier(self) -> str:
        body, storage = active(), self.trace.storage
        repeats = not body.is_entry or any(scope.kind == "loop" for scope in body.scope.enclosing())
        # Waiting for stores to buffers is slow, and needless before the first output is touched.
        if repeats or any(need in storage and storage[need].writable for need in body.needs):
            return "workgroupBarrier(); storageBarrier();"
        return "workgroupBarrier();"

    def atomic(self, operation: str, element: str, operands: Sequence[str]) -> str:
        listed = ", ".join([f"&{element}", *operands])
        if operation == "compare_exchange":
            # WGSL's may fail for no reason, which its old value alone would pass off as success.
            body = active()
            found, attempt = body.claim("found"), body.claim("attempt")
            body.emit(
                f"var {found} = {operands[0]};\nloop {{\n"
                f"{INDENT}let {attempt} = atomicCompareExchangeWeak({listed});\n"
                f"{INDENT}{found} = {attempt}.old_value;\n"
                f"{INDENT}if ({attempt}.exchanged || {found} != {operands[0]}) {{ break; }}\n}}"
            )
            return found
        return f"atomic{operation.title()}({listed})"

    def _binding(self, slot: int, storage: Storage) -> str:
        element = self.type_name(storage.kind)
        access = "read_write" if storage.writable else "read"
        kind = f"array<atomic<{element}>>" if storage.atomic else f"array<{element}>"
        return f"@group(0) @binding({slot}) var<storage, {access}> {storage.name}: {kind};"

    def _zeroing(self) -> list[str]:
        """WGSL promises zeroed workgroup memory, but Mesa 22 leaves what was there."""
        x, y, z = self.trace.workgroup
        lane, cell = "invocation_lane", "invocation_cell"
        lines = [
            f"let {lane} = dot(vec3i(invocation) % vec3i({x}, {y}, {z}), vec3i(1, {x}, {x * y}));"
        ]
        for variable in self.trace.shared:
            name, kind = variable.text, variable.kind
            if issubclass(kind, Array):
                steps = f"var {cell} = {lane}; {cell} < {kind._length}; {cell} += {x * y * z}"
                zero = f"{self.type_name(kind._element)}()"
                lines.append(f"for ({steps}) {{ {name}[{cell}] = {zero}; }}")
            else:
                lines.append(f"if ({lane} == 0) {{ {name} = {self.type_name(kind)}(); }}")
        return [*lines, "workgroupBarrier();"]

    def kernel(self, name: str, body: Body) -> list[Line]:
        trace = self.trace
        fields = [(field.name, self.type_name(field.kind)) for field in trace.fields]
        head = [
            self.struct("Params", [("grid", "vec3i"), ("origin", "vec3i"), *fields]),
            "",
            "@group(0) @binding(0) var<uniform> params: Params;",
            *(self._binding(slot, entry) for slot, entry in enumerate(trace.storage.values(), 1)),
            "",
        ]
        entry = [
            f"@compute @workgroup_size{trace.workgroup}",
            f"fn {name}(@builtin(global_invocation_id) invocation: vec3u) {{",
            f"{INDENT}let thread = vec3i(invocation) + params.origin;",
        ]
        if trace.shared:
            entry += [INDENT + line for line in self._zeroing()]
        if not body.has_barrier:
            entry.append(f"{INDENT}if (any(thread >= params.grid)) {{ return; }}")
        return [
            *((text, None) for text in head),
            *trace.declarations,
            *((text, None) for text in entry),
            *body.text(),
            ("}", None),
        ]
