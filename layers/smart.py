"""A smart material: a stack as a preset, which can be made layers again."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..edsl.calls.material import Material
from ..edsl.calls.shader import Shader
from ..edsl.lib.lookup import stored_image
from ..edsl.tracer.signature import param
from ..edsl.types.basic_types import Color, Float, Int
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from ..edsl.types.value import is_concrete
from ..nodes.naming import Namer
from .controls import exposed
from .record import from_record
from .stack import Source, Stack
from .tracing import BASE, default_of, layer_prefix, mask_prefix, shade, source_prefix

_SCALE = param(1.0, min=0.01, max=100, description="Higher gives finer detail")
_SEED = param(0, min=0, max=1000, description="Picks another pattern")


class SmartMaterial(Material):
    """Its parameters are a few of its stack's values, and the `scale` and `seed` of all."""

    def __init__(self, name: str, stack: Stack) -> None:
        self._stack = stack
        self._exposed = exposed(stack, Namer(["sh", "s", "scale", "seed"]))
        controls = {
            each.name: (each.kind, param(each.default, description=each.description, **limits))
            for each in self._exposed
            for limits in [{} if each.kind is Color else {"min": 0, "max": 1}]
        } | {"scale": (Float, _SCALE), "seed": (Int, _SEED)}

        def layers(sh: Shader, s: Surface, *arguments: Any) -> PBR:
            return shade(self.stack(dict(zip(controls, arguments, strict=True))), s, _as_it_is)

        by_place = inspect.Parameter.POSITIONAL_OR_KEYWORD
        slots = [inspect.Parameter(each, by_place) for each in ("sh", "s")]
        slots += [inspect.Parameter(k, by_place, default=each[1]) for k, each in controls.items()]
        layers.__signature__ = inspect.Signature(slots)  # type: ignore[attr-defined]
        layers.__annotations__ = {"s": Surface} | {k: each[0] for k, each in controls.items()}
        layers.__name__ = Namer().claim(name)
        super().__init__(layers, name)

    def stack(self, arguments: Mapping[str, Any]) -> Stack:
        """With values for its parameters, which may be traced."""
        chosen = {each.input: arguments.get(each.name, each.default) for each in self._exposed}
        scale, seed = arguments.get("scale", 1.0), arguments.get("seed", 0)

        def changed(source: Source, owner: str) -> Source:
            values = dict(source.values)
            is_fed = getattr(source.shader, "reads_kernels", False)  # which take no arithmetic
            for slot in source.slots:
                own = values.get(slot.name, default_of(slot))
                if (name := source_prefix(owner) + slot.name) in chosen:
                    values[slot.name] = chosen[name]
                elif is_fed:
                    continue
                elif (slot.name, slot.annotation) == ("scale", Float):
                    values["scale"] = own * scale
                elif (slot.name, slot.annotation) == ("seed", Int):
                    values["seed"] = own + seed
            return replace(source, values=values)

        layers = []
        for number, layer in enumerate(self._stack.layers):
            prefix = layer_prefix(number)
            masks = tuple(
                replace(mask, source=changed(mask.source, mask_prefix(number, index)))
                for index, mask in enumerate(layer.masks)
            )
            heights = {"level": layer.level, "softness": layer.softness}
            layers.append(
                replace(
                    layer,
                    source=changed(layer.source, prefix),
                    masks=masks,
                    opacity=chosen.get(f"{prefix}opacity", layer.opacity),
                    **{name: value / scale for name, value in heights.items() if value},
                )
            )
        return Stack(self._stack.base and changed(self._stack.base, BASE), tuple(layers))


def _as_it_is(_name: str, kind: Any, value: Any) -> Any:
    return value if is_concrete(kind) else stored_image(value)


def smart_material(name: str, stack: Mapping[str, Any]) -> Material:
    """The material of a stack of layers that is written as data, as Save Smart Material does."""
    return SmartMaterial(name, from_record(stack))
