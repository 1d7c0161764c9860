"""Very many parts and materials give what each gives alone, for less work."""

import numpy as np
from bake_meshes import flat_mesh, rectangle

from shadeloom import *
from shadeloom.bake.baker import bake
from shadeloom.bake.executor import Executor
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.raster import batches
from shadeloom.bake.raster.coverage import Band, Coverage
from shadeloom.bake.squares import bake_squares
from shadeloom.plan.options import PlanOptions
from shadeloom.plan.scene import Instance, Scene, SceneMaterial, SceneMesh
from shadeloom.runtime.device import get_device


@material
def glazed(sh, s: Surface, shade: Float = 0.5, slope: Float = 0.0, coat: Float = 0.0) -> PBR:
    level = shade + slope * s.position.x
    return PBR(roughness=level, clearcoat=coat, emission=Color(level * coat))


def shuffled_cells(side):
    """A mesh for each cell of a grid, whose borders lie inside blocks."""
    cells = np.random.default_rng(3).permutation(side**2)
    corners = (np.divmod(cell, side) for cell in cells)
    return cells, [flat_mesh(np.array(rectangle(x, y, x + 1, y + 1)) / side) for y, x in corners]


def test_each_part_keeps_its_own_values_across_batches(monkeypatch):
    monkeypatch.setattr(batches, "CHUNK_TRIANGLES", 100)
    cells, meshes = shuffled_cells(10)
    parts = [
        Part(mesh, glazed, {"shade": cell / 255}) for cell, mesh in zip(cells, meshes, strict=True)
    ]
    found = bake(parts, Settings(120, 120, samples=1)).images["orm"][..., 1]
    assert np.array_equal(found, np.arange(100).reshape(10, 10).repeat(12, 0).repeat(12, 1))


def test_a_part_is_shaded_over_its_own_blocks_alone():
    coverage = Coverage(get_device(), shuffled_cells(10)[1], Band(120, 120, 0, 120, 0))
    assert max(coverage.blocks_of(chunk).shape[0] for chunk in coverage.chunks) <= 9


def test_stacked_squares_equal_those_baked_alone():
    square, settings = flat_mesh(rectangle(0, 0, 1, 1)), Settings(32, 32, margin=0)
    rows = [(n / 40, n % 2 * 0.25, n % 3 * 0.5) for n in range(18)] + [(900.0, 1.0, 1.0)]
    parts = [Part(square, glazed, {"shade": a, "slope": b, "coat": c}) for a, b, c in rows]
    before = get_device().statistics.graphs
    stacked = bake_squares([[part] for part in parts], 32, settings, lambda *_: None)
    assert get_device().statistics.graphs - before < len(parts) / 2
    for part, maps in zip(parts, stacked, strict=True):
        alone = bake([part], settings)
        assert (maps.constants, maps.scales) == (alone.constants, alone.scales)
        for name, image in alone.images.items():
            assert np.abs(maps.images[name].astype(int) - image).max() <= 1


def test_a_minor_material_is_grouped_by_its_own_features():
    flat, slots = flat_mesh(rectangle(0, 0, 1, 1)), np.zeros(2, np.int32)
    mesh = SceneMesh(flat.triangles, flat.positions, flat.normals, flat.generated, slots, flat.uv)
    instances = []
    for number in range(40):
        values = {"shade": number / 100, "slope": 0.5, "coat": float(number in (1, 37))}
        worn, place = SceneMaterial(str(number), glazed, values), np.diag([50.0 - number] * 3 + [1])
        instances.append(Instance(number, worn.name, mesh, [worn], [worn.name], place))
    before = get_device().statistics.graphs
    plan = Executor(Scene(instances), Settings()).plan(PlanOptions(size=None))
    assert get_device().statistics.graphs - before < 10
    (coated,) = (each for each in plan.sets if "clearcoat" in each.name)
    assert [each.material.name for each in coated.members] == ["1", "37"]
