"""The planner's decisions, on plain data. It needs neither Blender nor a GPU."""

from dataclasses import replace

import numpy as np
import pytest

from shadeloom import *
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.geometry.uv_check import uv_problems
from shadeloom.plan import report
from shadeloom.plan.detail import Detail
from shadeloom.plan.options import PlanOptions
from shadeloom.plan.plan import Finding, Route
from shadeloom.plan.planner import make_plan
from shadeloom.plan.scene import Instance, Scene, SceneMaterial, SceneMesh


@material
def flat(sh, s: Surface) -> PBR:
    return PBR(base_color=Color(0.2))


@material
def local(sh, s: Surface, gain: Float = Float(1)) -> PBR:
    return PBR(base_color=Color(s.position * gain))


@material
def placed(sh, s: Surface) -> PBR:
    return PBR(base_color=Color(s.world_position))


class Known:
    """What a probe would find: a material named Glass transmits, and one named Sharp has edges."""

    def __call__(self, looks):
        return [self.finding(submeshes[0].material) for submeshes in looks]

    def detail(self, submeshes):
        return list(map(self.detail_of, submeshes))

    def finding(self, found):
        features = ("transmission",) if found.name == "Glass" else ()
        return Finding(features, (), () if found.shader is flat else ("base_color",))

    def detail_of(self, submesh):
        lengths = submesh.area**0.5 / 2.0 ** np.arange(4, 15)
        errors = {"Sharp": lengths, "Smooth": 0 * lengths}.get(submesh.material.name)
        return Detail(lengths, 1e-4 + 0 * lengths if errors is None else errors, 0 * lengths)


def quad(side=1.0, has_uv=True):
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    points, triangles = np.pad(uv, ((0, 0), (0, 1))), np.array([(0, 1, 2), (0, 2, 3)], np.int32)
    normals, slots = np.tile(np.float32([0, 0, 1]), (4, 1)), np.zeros(2, np.int32)
    return SceneMesh(
        triangles, points * side, normals, points, slots, uv if has_uv else None, slots
    )


def thing(name, worn, mesh=None, x=0.0):
    place = np.eye(4)
    place[0, 3] = x
    return Instance(name, name, mesh or quad(), [worn], [f"{name} {worn.name}"], place)


def plan_of(instances, **options):
    return make_plan(Scene(list(instances)), PlanOptions(**options), Known())


def texels_of(plan):
    found = {}
    for each in plan.sets:
        for member, chart in each.charts.items():
            (a, b), (c, d) = np.diff(chart.corners(member)[0], axis=0)
            found[member.users[0].name] = abs(a * d - b * c) * np.prod(each.size)
    return found


STONE = SceneMaterial("Stone", local)


def test_a_constant_is_a_factor_and_gets_no_uvs():
    plan = plan_of([thing("A", SceneMaterial("Grey", flat), quad(has_uv=False))])
    assert [each.route for each in plan.sets] == [Route.FACTORS]
    assert not plan.has_new_uv and not plan.notes


@pytest.mark.parametrize(("shader", "count"), [(local, 1), (placed, 6)])
def test_equal_surfaces_share_unless_their_place_counts(shader, count):
    worn = SceneMaterial("Stone", shader)
    plan = plan_of((thing(f"Cube {k}", worn, x=2 * k) for k in range(6)), size=(64, 64))
    assert len(plan.sets) == count
    assert len(report.describe(plan, Known())["shared"]) == (count == 1)


@pytest.mark.parametrize("options", [{}, {"atlas": True, "size": (256, 256)}])
def test_glass_never_joins_walls(options):
    glass = SceneMaterial("Glass", local, {"gain": 2})
    walls = [thing(f"Wall {k}", STONE, quad(1 + k)) for k in range(3)]
    plan = plan_of([*walls, thing("Pane", glass), thing("Jar", glass, quad(2))], **options)
    assert {each.name: len(each.members) for each in plan.sets} == {
        "Atlas": 3,
        "Atlas transmission": 2,
    }
    uv = np.concatenate([chart.uv for chart in plan.sets[0].charts.values()]).reshape(-1, 2)
    assert not uv_problems(uv, np.arange(len(uv)).reshape(-1, 3))


def test_auto_gives_props_a_floor_and_a_vast_ground_less():
    sides = {"Bolt": 0.001, "Crate": 1, "Barrel": 2, "Ground": 100}
    things = [thing(name, STONE, quad(side)) for name, side in sides.items()]
    texels = texels_of(plan_of(things))
    assert texels["Barrel"] / texels["Crate"] == pytest.approx(4, rel=0.01)
    assert texels["Bolt"] > 24**2 and 1 < texels["Ground"] / texels["Barrel"] < 25
    for plan in (
        plan_of(things, weights={"Crate": 4}),
        plan_of([things[0], replace(things[1], weight=4), *things[2:]]),
    ):
        assert texels_of(plan)["Barrel"] / texels_of(plan)["Crate"] == pytest.approx(1, rel=0.01)
    with pytest.raises(ShadeloomError, match="nothing named 'Chair'"):
        plan_of(things, weights={"Chair": 2})


def test_auto_moves_texels_to_where_the_detail_is():
    looks = SceneMaterial("Sharp", local, {"gain": 9}), SceneMaterial("Smooth", local)
    plan = plan_of(
        thing(f"{worn.name} {k}", worn, quad(4 + k / 99)) for worn in looks for k in range(2)
    )
    assert texels_of(plan)["Sharp 0"] > 3.9 * texels_of(plan)["Smooth 0"]


def test_a_density_keeps_its_meaning_and_the_gaps():
    plan = plan_of(
        (thing(f"Tile {k}", STONE, quad(1 + k / 99)) for k in range(40)), density=9, atlas=True
    )
    (atlas,) = plan.sets
    boxes = [(c.uv.min((0, 1)), c.uv.max((0, 1))) for c in atlas.charts.values()]
    low, high = np.multiply(list(zip(*boxes, strict=True)), atlas.size)
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=2)
    assert gaps[~np.eye(40, dtype=bool)].min() >= 3 and texels_of(plan)["Tile 0"] >= 9**2


def test_a_note_names_the_size_that_would_hold_lost_detail():
    plan = plan_of([thing("Wall", SceneMaterial("Sharp", local), quad(2))])
    assert plan.sets[0].size == (1024, 1024)
    assert plan.notes == ["Wall: some detail is lost. A size of 8192 would hold it"]
