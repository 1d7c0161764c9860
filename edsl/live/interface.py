"""How a material becomes a function of a fragment shader, and what that function takes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..masks import Mask
from ..program import Layout

SURFACE, ATTRIBUTE, MASK, CLOCK, POSE = "surface", "attribute", "mask", "clock", "pose"
FIELD = "field"


@dataclass(frozen=True)
class LiveOptions:
    """The defaults suit a shader into which the source is pasted."""

    prefix: str = "sl_"  # of every name at file scope, which keeps it apart from the engine's own
    # Parameters whose values are compiled in. The others are uniforms.
    constants: Collection[str] = ()
    # Uniforms and samplers are arguments of the function, after its inputs, and not globals.
    as_arguments: bool = False
    # The distances at which each kind of mask has been baked: see `Input.distance`.
    mask_distances: Mapping[Mask, Sequence[float]] = field(default_factory=dict)
    absent_attributes: Collection[str] = ()  # those that the mesh lacks, which get their defaults
    inline_tables: bool = False  # ramps, curves and buffers are constant arrays, and not samplers
    fades_noise: bool = False  # faint octaves that are finer than a pixel are left out
    slope_step: float = 0.1  # the pixels across which a bump is measured, as in Cycles


@dataclass(frozen=True)
class FieldSample:
    """What `Field.sample` gives at the surface."""

    name: str  # of the parameter, or of the kernel's output among the bindings
    element: Any
    place: str  # "position" or "world_position"
    filter: str
    wrap: str
    width: int  # 1 to 4 Floats


@dataclass(frozen=True)
class Input:
    """An argument that the engine works out. Axes and UVs are Blender's: Z is up, and so is V.

    | `role`    | `source` |
    |-----------|----------|
    | SURFACE   | A field of Surface: uv, position, normal, world_position, world_normal or
    |           | generated. Or "tangent" or "bitangent" of `uv`, in the world. Normals need not be
    |           | of unit length, and are those of the front, whichever side is seen.
    | ATTRIBUTE | The attribute's name. It has four numbers: a single one is a grey, and alpha is 1.
    | MASK      | The name of `mask`. The value is what the Surface's method gives at `distance`.
    | FIELD     | The name of the field. The value is what `sample` describes.
    | CLOCK     | "time", in seconds, or "frame".
    | POSE      | "object to world" or "world to object".
    """

    name: str  # in the source
    type: str  # in the language
    role: str
    source: str
    required: bool = True  # False for an attribute that has a default
    mask: Mask | None = None
    # None if the shader works the distance out as it runs, and `mask_distances` lacks this mask.
    # The one input then serves every distance. With `mask_distances`, there is an input for each,
    # and the shader blends the two around the distance that it wants.
    distance: float | None = None
    sample: FieldSample | None = None


@dataclass(frozen=True)
class Uniform:
    """A number, a vector or a matrix: a whole parameter, or a part of a struct or an array."""

    name: str  # in the source
    type: str  # in the language
    layout: Layout  # whose name tells a Color from a Vec3
    parameter: str
    path: tuple[str | int, ...]  # the fields and indices that lead to it from the parameter
    default: Any  # a number, a tuple, or a matrix's rows; None if the parameter has no value
    min: float | None = None
    max: float | None = None
    description: str = ""


@dataclass(frozen=True)
class Sampler:
    """An image with one way of filtering it. Upload its numbers as they are, never as sRGB."""

    name: str  # in the source
    variables: tuple[tuple[str, str], ...]  # names and types: HLSL has a texture and a state
    parameter: str
    layout: Layout  # of a texel, whose components are the first of red, green, blue and alpha
    filter: str  # "linear", with mipmaps, or "nearest", with or without
    wrap: str  # "repeat", "clamp" or "mirror"
    is_table: bool = False  # it holds ramps, curves or a buffer, and needs 32-bit floats
    # The parameter's value, if it has one: an array or nested lists, with the bottom row first.
    pixels: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class LiveFunction:
    """A material for a fragment shader: `result entry(inputs...)`.

    Call it outside any branch or loop, since it takes derivatives of its inputs. The result's
    channels are within their ranges, and `normal` is in tangent space, with `height` worked in.
    """

    target: str
    entry: str
    result: str  # the name of the struct that it returns
    opening: str  # what a file must begin with, such as the name of Slang's module
    declarations: str  # of the uniforms and the samplers, unless they are arguments
    functions: str  # all the rest, which goes after them
    inputs: tuple[Input, ...]
    uniforms: tuple[Uniform, ...]
    samplers: tuple[Sampler, ...]
    fields: Mapping[str, str]  # for every channel of PBR, its field in the result
    channels: frozenset[str]  # those that the material sets; the others hold their defaults

    @property
    def source(self) -> str:
        return self.opening + self.declarations + self.functions


@dataclass(frozen=True)
class Port:
    """An input or an output of a stage's entry point."""

    name: str  # in the source
    type: str  # in the language
    field: str = ""  # of the stage's struct, unless it is built in
    location: int = 0
    semantic: str = ""  # in HLSL and Slang
    built_in: str = ""  # clip, color, is_front, vertex_index or instance_index
    is_output: bool = False
    is_flat: bool = False  # integers are not interpolated


@dataclass(frozen=True)
class Pipeline:
    """The source of a vertex and a fragment stage. In HLSL and Slang the two are one text."""

    target: str
    vertex: str
    fragment: str
    vertex_entry: str
    fragment_entry: str
    attributes: tuple[Port, ...]
    uniforms: tuple[Uniform, ...]
    samplers: tuple[Sampler, ...]
