"""What the languages of engines share. Their programs are functions for a fragment shader."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ..live.interface import Port
from ..live.supply import Supply
from ..types.numeric import Numeric
from ..types.value import Value
from .base import Target
from .forms import (
    ATOM,
    Form,
    template,
)
from .osl_operations import SUBSTITUTES

if TYPE_CHECKING:
    from ..calls.material import Material
    from ..live.interface import Sampler
    from ..program import Program
    from ..tracer.trace import Trace

SCALAR_TYPES = {"f32": "float", "i32": "int", "u32": "uint", "bool": "bool"}
_NUMBERED = re.compile(r"_\d+$")


class RasterTarget(Target):
    """A dialect overrides what it spells differently, and `live_function` takes its class.

    Beyond the usual operations, its table has "dx" and "dy" for the hardware's derivatives, to the
    right and upwards, and "truncate" for a Float that is within the range of an Int.
    """

    shades_pixels, has_kernels = True, False
    in_out_type = "inout {}"
    # Whether the row of a texture at v = 0 is the top one of its picture.
    top_row_first: ClassVar[bool] = False
    has_one_entry: ClassVar[bool] = False  # so that each stage needs a file
    built_ins: ClassVar[Mapping[str, str]] = {}  # the ports of a stage that are variables already

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.supply = Supply(self)

    def is_reserved(self, name: str) -> bool:
        # Engines have macros and built-ins such as PI and UV, which no list could keep up with.
        is_like_a_macro = len(name) > 1 and name.isupper() and not _NUMBERED.search(name)
        return is_like_a_macro or name in self.reserved

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        if operation == "neg" and kind._storage == "u32":  # which translators to WGSL refuse
            return template("(0u - {0})", loosest=ATOM)
        return super().find_form(operation, kind)

    def substitute(
        self, operation: str, kind: type[Numeric]
    ) -> tuple[str, Callable[..., Any]] | None:
        """A Float beyond an integer's range has no defined conversion in these languages."""
        is_cast = operation in ("convert:i32", "convert:u32") and kind._storage == "f32"
        return SUBSTITUTES[operation, "f32"] if is_cast else None

    def constant(self, name: str, kind: type[Value], text: str) -> str:
        return self.variable(name, kind, text)

    def declared_need(self, need: str) -> str:
        return self.supply.declaration_of(need)

    def passed(self, needs: set[str]) -> list[str]:
        return self.supply.passed(needs)

    def own_input(self, name: str, annotation: Any, given: Any) -> Any:
        return self.supply.input(name, annotation, given)

    def reading(self, field: str) -> None:
        self.supply.mesh.reading(field)

    def attribute(self, name: str, surface: Value) -> tuple[Any, Any]:
        return self.supply.mesh.attribute(name, surface)

    def material(self, material: Material, fixed: Mapping[str, Any]) -> Program:
        from ..live.function import whole_program  # which is built on this class

        return whole_program(type(self), material, fixed)

    # What comes from outside

    def uniform_name(self, wish: str) -> str:
        return self.trace.names.claim(wish)

    def exported(self, header: str) -> str:
        """The declaration of something that code outside uses."""
        return header

    def opening(self, name: str) -> list[str]:
        """The lines before all else in a file of that name."""
        return []

    def stage_opening(self, name: str) -> list[str]:
        return self.opening(name)

    @abstractmethod
    def stage_header(self, stage: str, ports: Sequence[Port]) -> tuple[str, list[str]]:
        """The name of the "vertex" or "fragment" entry point, and its lines up to the brace."""

    def color_output(self, port: Port, color: str) -> str:
        """The last statement of a fragment stage."""
        return f"{port.name} = {color};"

    def uniform_block(self, members: Sequence[tuple[str, str]]) -> list[str]:
        """The declarations of uniforms, each a name and a type."""
        return [f"uniform {kind} {name};" for name, kind in members]

    @abstractmethod
    def matrix_type(self, size: int) -> str:
        """The language's own matrix, by which a column vector is multiplied from the left."""

    @abstractmethod
    def matrix_row(self, matrix: str, index: int) -> str: ...

    @abstractmethod
    def matrix_of(self, rows: Sequence[str]) -> str: ...

    @abstractmethod
    def sampler_variables(self, name: str) -> list[tuple[str, str]]:
        """The names and types that make up a sampler. The first has the given name."""

    def sampler_of(self, variables: Sequence[str]) -> Sampler:
        return next(each for each in self.supply.images.samplers if each.name == variables[0])

    def helper(self, wish: str, text: str) -> str:
        """The name of a fixed function, which is declared on first use."""
        if text not in self.trace.once:
            name = self.trace.once[text] = self.trace.names.claim(wish)
            self.trace.declare([(text.replace("{name}", name), None)])
        return str(self.trace.once[text])

    def sampler_block(self, variables: Sequence[tuple[str, str]]) -> list[str]:
        return self.uniform_block(variables)

    @abstractmethod
    def image_size(self, sampler: Sequence[str]) -> str: ...

    @abstractmethod
    def texel(self, sampler: Sequence[str], at: str) -> str:
        """The four Floats of one texel of the largest level."""

    @abstractmethod
    def filtered(self, sampler: Sequence[str], uv: str, along_x: str, along_y: str) -> str:
        """The engine's own lookup, for a pixel whose sides span so much of the texture."""
