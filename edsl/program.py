"""What tracing yields: plain data, which can go to another process, a cache or a file."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .tracer.location import Location

# Every uniform block starts with two triples of i32, at these word offsets.
GRID_OFFSET = 0  # the size of the whole grid, in threads
ORIGIN_OFFSET = 4  # this dispatch's first thread: a multiple of the workgroup size

SCALAR_BYTES = {"f32": 4, "i32": 4, "u32": 4, "bool": 4, "f16": 2, "unorm16": 2, "unorm8": 1}
FIELD_PREFIX = "Field["  # of the name of a layout whose elements are the words of a field


@dataclass(frozen=True)
class Layout:
    """How one element lies in a buffer, the same on every backend.

    Scalars follow each other in C order with no padding, as in numpy: a Vec3 takes 12 bytes, a
    matrix lies row by row, and a Bool is a u32 of 0 or 1. Only packed elements (f16, unorm8,
    unorm16), which are never fields, are padded, to a whole word each.
    """

    name: str
    scalar: str = ""  # a key of SCALAR_BYTES; empty for a struct
    shape: tuple[int, ...] = ()  # (3,) for a Vec3, (8, 3) for eight of them, (8,) for eight structs
    fields: tuple[tuple[str, Layout], ...] = ()

    @cached_property
    def words(self) -> int:
        """The element's size, in words of four bytes."""
        count = math.prod(self.shape)
        if self.fields:
            return count * sum(layout.words for _, layout in self.fields)
        return -(-count * SCALAR_BYTES[self.scalar] // 4)

    @property
    def is_field(self) -> bool:
        """Whether a buffer of it is a field: see fields/storage.py."""
        return self.name.startswith(FIELD_PREFIX) and not self.fields


@dataclass(frozen=True)
class Parameter:
    """A uniform: a value that can change between runs without tracing or compiling."""

    name: str
    layout: Layout
    default: Any = None  # numbers, nested tuples, or a dict for a struct; None if it is required
    min: float | None = None
    max: float | None = None
    description: str = ""
    fixed: bool = False  # has a Python type, so it is no uniform, and changing it traces again
    offsets: tuple[int, ...] = ()  # in the uniform block, the word of each scalar in layout order


@dataclass(frozen=True)
class Binding:
    """A buffer or an image, which is a buffer of rows with the bottom row first."""

    name: str
    layout: Layout
    writable: bool
    dimensions: int  # 1 for a buffer, 2 for an image
    size_offset: int  # in the uniform block, the i32 count; for an image, width then height
    data: bytes | None = None  # a constant table's words, which the runtime binds by itself


@dataclass(frozen=True)
class Given:
    """One of a program's inputs by name, or an output of an earlier Computation."""

    name: str
    is_implied: bool = False  # whether it follows from the name of the argument that takes it


@dataclass(frozen=True, eq=False)
class Computation:
    """A run of a kernel or a graph, whose outputs a program reads. See edsl/calls/computed.py."""

    kernel: Any
    arguments: Mapping[str, Any]  # as for `run`, or each a Given
    grid: Any
    outputs: Mapping[str, str]  # for each, the name of its binding, if the program has that


@dataclass(frozen=True)
class Program:
    """Source for one target, with its signature and a map back to the Python that made it.

    WGSL has the uniform block at binding 0 of group 0, and `bindings` from 1 on. A CUDA entry takes
    the uniform block by value, and then a pointer for each of `bindings`. An empty buffer is bound
    as one element of zeros.
    """

    target: str
    entry: str
    source: str
    parameters: tuple[Parameter, ...]
    bindings: tuple[Binding, ...]
    uniform_words: int  # a multiple of four
    workgroup: tuple[int, int, int]
    lines: tuple[Location | None, ...]  # one for each line of `source`
    attributes: tuple[str, ...] = ()  # the named mesh attributes that a material reads
    required_attributes: tuple[str, ...] = ()  # those of them that it has no default for
    # The fields of Surface that a material reads, "step FIELD" for those of a Step, and "masks".
    # With "world directions", its normals and tangents are all found in the world, as nodes' are.
    # "tangents" stands for a tangent_frame whose turn in the world does not matter.
    reads: frozenset[str] = frozenset()
    channels: frozenset[str] = frozenset()  # the fields of PBR that it sets
    computed: tuple[Computation, ...] = ()  # to be run before it, in this order
    active_field: str = ""  # the binding over whose active cells it runs, if any

    @cached_property
    def key(self) -> str:
        """Equal for programs that can share one compiled pipeline."""
        access = [binding.writable for binding in self.bindings]
        return hashlib.sha256(f"{self.entry}{access}{self.source}".encode()).hexdigest()

    def binding(self, name: str) -> Binding:
        """The binding of that name."""
        return {binding.name: binding for binding in self.bindings}[name]

    def origin_of(self, source_line: int) -> Location | None:
        """The Python line behind a line of the source, counted from 1 as compilers do."""
        return self.lines[source_line - 1] if 0 < source_line <= len(self.lines) else None
