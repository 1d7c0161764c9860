"""Sparse fields in kernels, against numpy."""

import numpy as np
import pytest
from field_kernels import (
    SIZE,
    blocks_of,
    count,
    look,
    sampled,
    some_cells,
    spread,
    spread_out,
    summed,
)

from shadeloom import *
from shadeloom.edsl.errors import MisplacedStatement, NotAVariable, TypeMismatch
from shadeloom.runtime.errors import BadArgument, OutOfBlocks

SHAPES = [(SIZE, (8, 8, 8)), ((300, 170, 1), (32, 16, 1)), ((90_000, 1, 1), (512, 1, 1))]


@pytest.mark.parametrize(("size", "sides"), SHAPES)
def test_blocks_exist_only_where_a_kernel_writes(either, size, sides):
    cells = some_cells(size=size)
    needed = blocks_of(cells, sides)
    field = count.run(cells=cells, counts=EmptyField(size, needed), backend=either)
    assert (field.size, field.blocks, field.active_blocks) == (size, needed, needed)
    assert np.array_equal(field.to_array(), summed(cells, size=size))
    assert blocks_of(np.concatenate([field.cells()[0], cells]), sides) == needed


def test_racing_threads_fill_a_field_to_its_last_block(either):
    random = np.random.default_rng(1)
    blocks = random.permutation(64**3)[:3000]
    corners = 8 * np.column_stack(np.unravel_index(blocks, (64,) * 3))
    cells = np.tile(corners, (40, 1)) + random.integers(0, 2, (120_000, 3))
    field = count.run(cells=cells, counts=EmptyField(512, 3000), backend=either)
    assert field.nbytes < 512**3 * 4 / 60
    places, values = field.cells()
    found = np.ravel_multi_index(places[values > 0].T, (512,) * 3)
    expected = np.unique(np.ravel_multi_index(cells.T, (512,) * 3), return_counts=True)
    assert np.array_equal((np.sort(found), values[values > 0][found.argsort()]), expected)
    for room in (2999, 100, 0):
        with pytest.raises(OutOfBlocks, match=f"counts .* least 3,000, and has room for {room:,}"):
            count.run(cells=cells, counts=EmptyField(512, room), backend=either)


def test_an_output_goes_on_from_its_contents(either):
    first, second = some_cells(seed=1), some_cells(seed=2)
    given = FieldData.from_array(summed(first), Int, blocks=blocks_of(np.vstack([first, second])))
    field = count.run(cells=second, counts=given, backend=either)
    assert np.array_equal(field.to_array(), summed(first) + summed(second))
    assert field.active_blocks == field.blocks
    assert np.array_equal(given.to_array(), summed(first))


def test_outside_a_field_there_is_nothing(either):
    outside = [(-1, 0, 0), (37, 0, 0), (0, 29, 0), (0, 0, -(2**31)), (2**31 - 1, 3, 3)]
    assert count.run(cells=outside, counts=EmptyField(SIZE), backend=either).active_blocks == 0
    ones = FieldData.from_array(np.ones(SIZE[::-1], int), Int)
    found = look.run(cells=[*outside, (36, 28, 20)], counts=ones, backend=either)
    assert found.tolist() == [0, 0, 0, 0, 0, 1]


def test_a_damaged_field_harms_nothing_else(either):
    words = FieldData.from_array(np.ones((16, 16, 16), int), Int).words.copy()
    words[16:24] = 2**32 - 5  # the table
    assert len(look.run(cells=[(9, 9, 9)], counts=words, backend=either)) == 1
    with pytest.raises(BadArgument, match="damaged"):
        count.run(cells=[(9, 9, 9)], counts=words, backend=either).to_array()


@kernel
def visit(sh, field: Field[Int], visits: OutputField[UInt]):
    sh.cell = field.active_cell()
    visits.add(sh.cell, UInt(field.is_active(sh.cell)) + 2 * UInt(field.is_active((-1, 0, 0))))


@pytest.mark.parametrize(("size", "sides"), SHAPES)
def test_a_kernel_runs_once_for_each_active_cell(either, size, sides):
    cells = np.vstack([some_cells(size=size), np.subtract(size, 1)])
    field = FieldData.from_array(summed(cells, size=size), Int)
    everywhere = np.argwhere(np.ones(size[::-1]))[:, ::-1]
    numbers = [(each // sides) @ (1, 1000, 10**6) for each in (everywhere, cells)]
    visits = visit.run(field=field, backend=either).to_array()
    assert np.array_equal(visits.ravel(), np.isin(*numbers))


def test_a_kernel_over_one_field_makes_blocks_in_another(either):
    dense = summed(some_cells())
    field = spread.run(old=FieldData.from_array(dense, Int, low=-2), backend=either)
    assert np.array_equal(field.to_array(), spread_out(dense))
    assert field.low == (-2, -2, -2)


def test_a_field_is_changed_in_place_but_cannot_grow_meanwhile(either):
    @kernel
    def double(sh, field: OutputField[Int], shift: IVec3 = (0, 0, 0)):
        sh.cell = field.active_cell() + shift
        field[sh.cell] *= 2

    field = FieldData.from_cells(EmptyField(32), [(1, 2, 3)], [5], Int)
    assert double.run(field=field, backend=either).to_array()[3, 2, 1] == 10
    with pytest.raises(OutOfBlocks, match="runs over its active cells"):
        double.run(field=field, shift=(1, 0, 0), backend=either)


def test_floats_and_vectors_are_added_without_loss(either):
    @kernel
    def pour(sh, cells: Buffer[IVec3], amounts: Buffer[Vec3], field: OutputField[Vec3]):
        field.add(cells[thread_index()], amounts[thread_index()])

    cells = np.vstack([some_cells(), np.zeros((50_000, 3), int)])
    amounts = np.random.default_rng(0).integers(-8, 9, cells.shape) / 4  # whose sums are exact
    field = pour.run(cells=cells, amounts=amounts, field=EmptyField(SIZE), backend=either)
    assert np.array_equal(field.to_array(), summed(cells, amounts, dtype=float))


def test_a_kernel_without_other_arrays_runs_over_all_cells(either):
    @kernel
    def centers(sh, field: OutputField[Vec3]):
        sh.cell = thread_position()
        with sh.if_(all(field.cell_at(field.center(sh.cell)) == sh.cell)):
            field[sh.cell] = field.center(sh.cell)

    field = centers.run(field=EmptyField((10, 4, 2), low=(-5, 0, 1), high=5), backend=either)
    z, y, x = np.mgrid[:2, :4, :10] + 0.5
    assert np.allclose(field.to_array(), np.stack([x - 5, y * 1.25, 1 + 2 * z], axis=3))


MODES = [("nearest", "clip"), ("linear", "clip"), ("linear", "repeat"), ("cubic", "clamp")]


def test_sampling_filters_across_blocks_and_gaps(either):
    @kernel
    def probe(sh, points: Buffer[Vec3], field: Field[Float], found: Output[Vec4]):
        found[thread_index()] = Vec4(*(field.sample(points[thread_index()], *m) for m in MODES))

    random = np.random.default_rng(3)
    dense = random.random(SIZE[::-1], np.float32)
    dense[8:16, :, 8:24] = 0
    points = random.uniform(-0.1, 1.1, (2000, 3)).astype(np.float32)
    field = FieldData.from_array(dense, low=0, high=(2, 4, 8))
    assert field.active_blocks == 5 * 4 * 3 - 8
    found = probe.run(points=points * (2, 4, 8), field=field, backend=either)
    expected = np.column_stack([sampled(dense, points, *mode) for mode in MODES])
    assert np.abs(found - expected).max() < 1e-5


def test_a_material_samples_a_field_and_its_slope():
    z, y, x = (np.mgrid[:12, :12, :12] + 0.5) / 12
    ramp = FieldData.from_array(0.5 * x + 0.25 * y - z)

    @material
    def stained(sh, s: Surface, stain: Field[Float]) -> PBR:
        slope = gradient(lambda p: stain.sample(p, "cubic"), s.position)
        return PBR(
            roughness=stain.sample(s.position), metallic=ramp.sample(s.position), normal=slope
        )

    points = np.random.default_rng(0).uniform(0.2, 0.8, (50, 3))
    found = evaluate_shader(stained, {"position": points}, stain=ramp)
    assert np.allclose([found["roughness"], found["metallic"]], points @ (0.5, 0.25, -1), atol=1e-5)
    assert np.allclose(found["normal"], (0.5, 0.25, -1), atol=1e-4)
    given, ramp = ramp, FieldData.from_array(np.full((12, 12, 12), 0.75))
    assert np.allclose(stained({"position": points}, stain=given).metallic, 0.75)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: EmptyField((4, 0, 4)), "at least one cell"),
        (lambda: EmptyField(2.5), "1 to 3 integers"),
        (lambda: EmptyField(8, low=1, high=1), "low must be under"),
        (lambda: count.run(cells=[], counts=EmptyField(2048)), "4 GiB at most.*fewer blocks"),
        (lambda: count.run(cells=[]), "needs a field for counts"),
        (lambda: count.run(cells=[], counts=64), "must be an EmptyField"),
        (lambda: spread.run(old=np.ones((4, 4, 4), int)), "from_array"),
        (lambda: spread.run(old=np.zeros(99, np.uint32)), "has no size"),
        (lambda: spread.run(old=FieldData.from_array([1.0])), "of Int, not of Float"),
        (lambda: spread.run(old=EmptyField(8), grid=5), "takes no grid"),
        (lambda: FieldData.from_cells(EmptyField(8), [(8, 0, 0)], [1]), "is not in a field"),
        (lambda: FieldData.from_array(np.ones((4, 4)), Vec3), r"\(z, y, x, 3\)"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(BadArgument, match=message):
        call()


def stores_to_an_input(sh, a: Field[Float]):
    a[0, 0, 0] = 1


def races(sh, cells: Buffer[IVec3], a: OutputField[Float]):
    a[cells[thread_index()]] += 1


def asks_in_a_branch(sh, a: Field[Float]):
    with sh.if_(thread_index() > 0):
        a.active_cell()


def runs_over_two(sh, a: Field[Float], b: Field[Float]):
    a.active_cell()
    b.active_cell()


def grows_first(sh, a: OutputField[Float]):
    a[0, 0, 0] = 1
    a.active_cell()


@pytest.mark.parametrize(
    ("python", "error"),
    [
        (stores_to_an_input, NotAVariable),
        (races, TypeMismatch),
        (asks_in_a_branch, MisplacedStatement),
        (runs_over_two, MisplacedStatement),
        (grows_first, MisplacedStatement),
    ],
)
def test_mistakes_are_refused_at_their_line(python, error):
    with pytest.raises(error) as caught:
        kernel(python).program()
    assert 0 < caught.value.location.line - python.__code__.co_firstlineno < 3
