"""Ramps and curves with one read for each number, where the library's tables take two of four.

Such reads are what a software driver is slowest to compile and to run. A converted script keeps
the plain tables, which people can read.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from ..edsl.lib import curves
from ..edsl.lib.spectrum import luminances
from .expression import Call, Expr, Table, call
from .graph import Rows


def slim_rows(columns: Sequence[Sequence[float]], *, interpolate: bool = True) -> Rows:
    """One column after another, with each value beside its rise to the next."""
    rows = []
    for values in columns:
        rises = [b - a if interpolate else 0.0 for a, b in pairwise(values)]
        rows += [(a, rise, 0.0, 0.0) for a, rise in zip(values, [*rises, rises[-1]], strict=True)]
    return tuple(rows)


def ramp_luminance(color: Expr, version: tuple[int, ...]) -> Expr | None:
    """The number that a colour becomes, if that colour is a ramp's."""
    if not (isinstance(color, Call) and color.function is curves.color_ramp):
        return None
    t, table = color.parts[:2]
    assert isinstance(table, Table)
    red, green, blue = luminances(version)
    greys = [r * red + g * green + b * blue for r, g, b, _ in table.rows]
    rows = slim_rows([greys], interpolate="interpolate" not in color.names)
    slim = Table(f"{table.name}/luminance", rows, table.title)
    return call(curves.read_slim_table, t, slim, 0, len(rows), False)
