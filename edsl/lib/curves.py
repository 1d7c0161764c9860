"""Blender's ramps and curves, which Cycles reads from tables with evenly spaced rows."""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import clamp, floor, mix, saturate
from ..calls.shader import Shader
from ..errors import TypeMismatch
from ..types.basic_types import Color, Float, Int, Vec3, Vec4
from .lookup import Lookup


@function
def read_table(sh: Shader, t: Float, table: Lookup, interpolate: bool, extrapolate: bool) -> Vec4:
    """The row at `t`, which runs from 0 to 1 over the table."""
    if not isinstance(table, Lookup) or len(table) < 2:
        raise TypeMismatch("a ramp or curve takes a Lookup of two rows or more")
    last = len(table) - 1
    sh.place = (t if extrapolate else saturate(t)) * last
    if not interpolate:
        return Vec4(table[Int(sh.place)])
    sh.row = clamp(floor(sh.place), 0, last - 1)
    sh.before = table[Int(sh.row)]
    return Vec4(sh.before + (table[Int(sh.row) + 1] - sh.before) * (sh.place - sh.row))


@function
def read_slim_table(
    sh: Shader, t: Float, table: Lookup, first: int, count: int, extrapolate: bool
) -> Float:
    """As `read_table`, for `count` rows from `first` on, that hold a value and its rise."""
    sh.place = (t if extrapolate else saturate(t)) * (count - 1)
    sh.row = clamp(floor(sh.place), 0, count - 1)
    sh.found = table[Int(sh.row) + first]
    return Float(sh.found.x + sh.found.y * (sh.place - sh.row))


def color_ramp(t: Any, table: Lookup, *, interpolate: bool = True) -> Color:
    """The colour at `t`, from 0 to 1. For a ramp from a list of stops, see `colors.ramp`."""
    return Color(read_table(t, table, interpolate, False).xyz)


def ramp_alpha(t: Any, table: Lookup, *, interpolate: bool = True) -> Float:
    """The alpha that goes with `color_ramp`."""
    return Float(read_table(t, table, interpolate, False).w)


@function
def curve(
    sh: Shader,
    x: Float | Vec3 | Color,
    table: Lookup,
    low: Float = Float(0),
    high: Float = Float(1),
    factor: Float = Float(1),
    extrapolate: bool = True,
) -> Any:
    """A number through the table's first column, or each component through its own.

    The rows run from `low` to `high`. Beyond them the curve goes on straight, or else level.
    """
    sh.t = (x - low) / (high - low)
    places = [sh.t] if isinstance(x, Float) else list(sh.t)
    found = [read_table(t, table, True, extrapolate)[i] for i, t in enumerate(places)]
    return mix(x, type(x)(*found), factor)


@function
def slim_curve(
    sh: Shader,
    x: Float | Vec3 | Color,
    table: Lookup,
    low: Float,
    high: Float,
    factor: Float,
    extrapolate: bool = True,
) -> Any:
    """As `curve`, for a table that has the slim rows of each component, one after another."""
    sh.t = (x - low) / (high - low)
    places = [sh.t] if isinstance(x, Float) else list(sh.t)
    count = len(table) // len(places)
    found = [read_slim_table(t, table, i * count, count, extrapolate) for i, t in enumerate(places)]
    return mix(x, type(x)(*found), factor)
