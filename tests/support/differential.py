"""One traced function on every target.

    case = Case(lambda sh, a, b: a // b, (Int, Int), (dividends, divisors))
    (quotients,) = run("osl", [case])

Each result has a row for each sample, with every scalar of what the function returns (a value, or a
list of them) as a float64, which holds them all exactly. Cases that are run together share their
compilations. A scalar travels as three floats, a Float and the two halves of an integer, since
that is what Cycles carries; it also turns infinity and NaN into 0.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from support.drawing import LANGUAGES, Draw, Point, draw_all, whole_screen
from support.host_cuda import backend_for

from shadeloom import (
    PBR,
    Array,
    Buffer,
    Color,
    Float,
    Image,
    Int,
    Output,
    Surface,
    Vec3,
    Vec4,
    function,
    kernel,
    material,
    select,
    stages,
    thread_index,
    var,
)
from shadeloom.edsl.types.packing import from_leaves
from shadeloom.edsl.types.value import leaves

TARGETS = ["wgsl", "cuda", pytest.param("osl", marks=pytest.mark.bpy)]
_CASES_PER_COMPILE = {"wgsl": 60, "cuda": 1000, "osl": 30} | dict.fromkeys(LANGUAGES, 30)
_ROWS_ACROSS = 64
_TRACED = []  # a log, which is all that a traced branch may change


@dataclass(eq=False)
class Case:
    """`python(sh, *values)` takes a value of each of `kinds`. Inputs have a row for each sample."""

    python: Callable
    kinds: tuple = ()
    inputs: tuple = ()

    @property
    def samples(self):
        return len(self.inputs[0]) if self.inputs else 1


def storages_of(case):
    """Of the scalars of its result, once it has been traced."""
    return next(storages for each, storages in reversed(_TRACED) if each is case)


def run(target, cases, per_compile=None):
    """The result of each case on a target, or "folded" while tracing."""
    if target == "folded":
        return [_folded(case) for case in cases]
    size = per_compile or _CASES_PER_COMPILE[target]
    batches = [cases[start : start + size] for start in range(0, len(cases), size)]
    if target == "osl":
        from support.cycles import evaluate_many

        shown = evaluate_many([_in_shader(batch) for batch in batches], osl=True)
    elif target in LANGUAGES:
        shown = _in_stages(batches, target)
    else:
        shown = [_in_kernel(batch, target) for batch in batches]
    return [result for pair in zip(batches, shown, strict=True) for result in _results(*pair)]


def literal(kind, numbers):
    """A constant from its scalars."""

    def scalar(single, number):
        return single(float(number) if single is Float else int(number))

    return from_leaves(kind, iter(np.ravel(numbers)), scalar)


def _scalars(result, sh=None):
    scalars = []
    for value in result if isinstance(result, list | tuple) else [result]:
        if sh is not None:
            sh.result = value
        scalars += leaves(value if sh is None else sh.result)
    return scalars


def _folded(case):
    samples = zip(*case.inputs, strict=True)
    results = [case.python(None, *map(literal, case.kinds, sample)) for sample in samples]
    _TRACED.append((case, [scalar._storage for scalar in _scalars(results[0])]))
    return np.array([[x._literal for x in _scalars(result)] for result in results], np.float64)


def _rows(cases):
    """A row for each scalar of each sample's result: (case, which scalar, 0), then the inputs."""
    width = _row_type(cases)._length
    blocks = []
    for number, case in enumerate(cases):
        rows = np.zeros((case.samples, len(storages_of(case)), width, 3), np.float32)
        rows[:, :, 0, 0], rows[:, :, 0, 1] = number, np.arange(len(storages_of(case)))
        tables = [np.reshape(values, (case.samples, -1)) for values in case.inputs]
        for index, column in enumerate((c for table in tables for c in table.T), 1):
            whole = 0 * column if column.dtype.kind == "f" else column
            halves = np.divmod(whole.astype(np.int64) % 2**32, 2**16)
            rows[:, :, index] = np.stack([column, *halves], axis=1)[:, None]
        blocks.append(rows.reshape(-1, width, 3))
    return np.concatenate(blocks)


def _row_type(cases):
    most = max(sum(kind._layout.words for kind in case.kinds) for case in cases)
    return Array[Vec3, 1 + most]


def _results(cases, triples):
    ends = np.cumsum([case.samples * len(storages_of(case)) for case in cases])
    for case, part in zip(cases, np.split(triples.astype(np.float64), ends[:-1]), strict=True):
        real, high, low = np.moveaxis(part.reshape(case.samples, -1, 3), -1, 0)
        storages, whole = np.array(storages_of(case)), high * 2**16 + low
        whole -= 2**32 * ((storages == "i32") & (whole >= 2**31))
        yield np.where(storages == "f32", real, whole)


@function
def _one_case(sh, which: Int, reals, wholes, case: object) -> tuple[Float, Int]:
    """It has no branch or store of its own, which is what takes software Vulkan long to compile."""
    pairs = zip(reals, wholes, strict=True)

    def scalar(kind, pair):
        return pair[0] if kind is Float else kind(pair[1])

    values = []
    for kind in case.kinds:
        sh.given = from_leaves(kind, pairs, scalar)
        values.append(sh.given)
    scalars = _scalars(case.python(sh, *values), sh)
    _TRACED.append((case, [scalar._storage for scalar in scalars]))
    real, whole = Float(0), Int(0)
    for index, scalar in enumerate(scalars):
        if type(scalar) is Float:
            real = select(which == index, scalar, real)
        else:
            whole = select(which == index, Int(scalar), whole)
    return real, whole


def _shown(sh, row, cases):
    head, *triples = row
    sh.number, sh.which = Int(head.x), Int(head.y)
    sh.reals = Array([triple.x for triple in triples] or [0.0])
    sh.wholes = Array([(Int(triple.y) << 16) | Int(triple.z) for triple in triples] or [0])
    sh.real, sh.whole = var(Float), var(Int)
    for number, case in enumerate(cases):
        with sh.if_(sh.number == number):
            sh.real, sh.whole = _one_case(sh.which, sh.reals, sh.wholes, case)
    return Vec3(sh.real, (sh.whole >> 16) & 0xFFFF, sh.whole & 0xFFFF)


def as_kernel(cases):
    """The one kernel that these cases share."""

    @kernel
    def every_case(sh, rows: Buffer[_row_type(cases)], out: Output[Vec3]):
        out[thread_index()] = _shown(sh, rows[thread_index()], cases)

    return every_case


def _in_kernel(cases, target):
    every_case = as_kernel(cases)
    every_case.program(target)
    return every_case.run(rows=_rows(cases), backend=backend_for(target))


def _in_shader(cases):
    from support.cycles import script_node

    kind = _row_type(cases)

    @material
    def every_case(sh, s: Surface, row: kind = kind()) -> PBR:
        return PBR(base_color=Color(_shown(sh, row, cases)))

    source, rows = every_case.program("osl").source, _rows(cases)

    def build(tree, sockets):
        node = script_node(tree, source)
        for index, socket in enumerate(sockets.values()):
            tree.links.new(socket, node.inputs[index])
        return node.outputs["BaseColor"]

    return build, {str(index): rows[:, index] for index in range(rows.shape[1])}


def _in_stages(batches, target):
    """A pixel for each row, which it reads from a texture."""
    counts, draws = zip(*(_as_draw(batch, target) for batch in batches), strict=True)
    pictures = draw_all(draws)
    return [each.reshape(-1, 4)[:count, :3] for each, count in zip(pictures, counts, strict=True)]


def _as_draw(cases, target):
    width = _row_type(cases)._length

    @stages.fragment
    def every_case(sh, point: Point, rows: Image[Vec3]) -> Vec4:
        sh.x, sh.y = Int(point.uv.x * _ROWS_ACROSS), Int(point.uv.y * Float(rows.height))
        return Vec4(_shown(sh, [rows[sh.x * width + k, sh.y] for k in range(width)], cases), 1)

    pipeline, rows = stages.emit(whole_screen, every_case, target), _rows(cases)
    height = -(-len(rows) // _ROWS_ACROSS)
    texels = np.resize(rows, (height, _ROWS_ACROSS * width, 3))
    return len(rows), Draw(pipeline, (_ROWS_ACROSS, height), {"rows": texels})
