"""Quantised cells of every width, against numpy's 64-bit integers."""

import os

import numpy as np
import pytest

from shadeloom import *
from shadeloom.edsl.errors import TypeMismatch
from shadeloom.runtime.errors import BadArgument

FAMILIES = IntBits, UIntBits, FixedPoint, UFixedPoint
WIDTHS = range(1, 33) if os.environ.get("EVERY_WIDTH") else (1, 5, 32)
CELLS = 700


def element_of(family, bits):
    return family[bits, 4.0] if family in (FixedPoint, UFixedPoint) else family[bits]


def range_of(family, bits):
    least = -(2 ** (bits - 1)) if family in (IntBits, FixedPoint) else 0
    return least, least + 2**bits - 1


def step_of(family, bits):
    return {FixedPoint: 8 / 2**bits, UFixedPoint: 4 / 2**bits}.get(family, 1)


@pytest.mark.parametrize("bits", WIDTHS)
def test_stores_and_sums_leave_their_neighbours_alone(either, bits):
    """Even cells are stored to while many threads add to the odd ones, in the same words."""
    signed, unsigned, fixed, positive = (element_of(family, bits) for family in FAMILIES)

    @kernel
    def change(
        sh,
        cells: Buffer[Int],
        whole: Buffer[Int],
        parts: Buffer[Vec2],
        a: OutputField[signed],
        b: OutputField[unsigned],
        c: OutputField[fixed],
        d: OutputField[positive],
        seen: Output[Vec4],
    ):
        sh.i = thread_index()
        sh.cell = IVec3(cells[sh.i], 0, 0)
        changes = (a, whole[sh.i]), (b, UInt(whole[sh.i])), (c, parts[sh.i].x), (d, parts[sh.i].y)
        with sh.if_(sh.cell.x % 2 == 0):
            for field, value in changes:
                field[sh.cell] = value
            seen[sh.i] = Vec4(Float(a[sh.cell]), Float(b[sh.cell]), c[sh.cell], d[sh.cell])
        with sh.else_():
            for field, value in changes:
                field.add(sh.cell, value)

    random = np.random.default_rng(bits)
    stored = np.arange(0, CELLS, 2)
    cells = np.concatenate([stored, 2 * random.integers(0, CELLS // 2, 3000) + 1])
    whole = random.integers(-(2**31), 2**31, len(cells))
    # A cell's terms have one sign, so that their order does not matter where it is full.
    signs = np.where(cells % 6 < 2, -1, 1) * np.where(cells % 2, 0.6, 5)
    parts = (random.random((len(cells), 2)) * signs[:, None]).astype(np.float32)
    parts[cells % 2 == 1] *= 4 if bits == 1 else 1
    fields = dict.fromkeys("abcd", EmptyField((CELLS,)))
    *results, seen = change.run(cells=cells, whole=whole, parts=parts, **fields, backend=either)
    for column, (family, result) in enumerate(zip(FAMILIES, results, strict=True)):
        (least, most), step = range_of(family, bits), step_of(family, bits)
        terms = whole if column < 2 else np.rint(parts[:, column - 2].astype(float) / step)
        sums = np.zeros(CELLS, np.int64)
        np.add.at(sums, cells, terms.astype(np.int64))
        if column < 2:
            expected = (sums - least) % 2**bits + least
        else:
            expected = (np.clip(sums, least, most) * step).astype(np.float32)
        assert np.ptp(expected) > 0
        assert np.array_equal(result.to_array()[0, 0], expected)
        assert np.array_equal(seen[: len(stored), column], expected[stored].astype(np.float32))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_host_packs_every_width(family):
    for bits in range(1, 33):
        (least, most), step = range_of(family, bits), step_of(family, bits)
        codes = np.random.default_rng(bits).integers(least, most + 1, (16, 16, 16))
        codes.flat[:2] = least, most
        values = codes if family in (IntBits, UIntBits) else (codes * step).astype(np.float32)
        field = FieldData.from_array(values, element_of(family, bits))
        assert np.array_equal(field.to_array(), values)
        assert 0 <= field.nbytes - 4 * 16**3 / (32 // bits) < 400


def test_a_full_cell_can_be_taken_from_and_filtered(either):
    @kernel
    def drain(sh, field: OutputField[UFixedPoint[6, 1.0]], middle: Output[Float]):
        field.add((0, 0, 0), 5)
        field.add((0, 0, 0), -0.25)
        middle[0] = field.sample((0.5, 0.5, 0.5))

    given = FieldData.from_array([0.5, 0.25], UFixedPoint[6, 1.0])
    field, middle = drain.run(field=given, middle=1, backend=either)
    assert field.to_array().ravel().tolist() == [47 / 64, 0.25]
    assert middle.tolist() == [63 / 128]


@pytest.mark.parametrize(
    ("values", "element"),
    [
        ([32], UIntBits[5]),
        ([-17], IntBits[5]),
        ([-1.0], UFixedPoint[8, 1]),
        ([np.nan], FixedPoint[8, 1]),
    ],
)
def test_a_value_that_does_not_fit_is_refused(values, element):
    with pytest.raises(BadArgument, match="holds from"):
        FieldData.from_array(values, element)


@pytest.mark.parametrize(
    "make",
    [
        lambda: IntBits[0],
        lambda: UIntBits[33],
        lambda: FixedPoint[8],
        lambda: UFixedPoint[8, 0],
        lambda: Field[Mat3],
        lambda: Field[UIntBits],
    ],
)
def test_a_wrong_type_is_refused(make):
    with pytest.raises(TypeMismatch):
        make()
