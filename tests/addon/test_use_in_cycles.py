"""A material as an OSL Script node, rendered by Cycles beside its bake."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from support.blender_scenes import add, changes, node_material, render, snapshot

from shadeloom import *
from shadeloom.addon.osl.osl_material import attach
from shadeloom.edsl.errors import Unsupported
from shadeloom.runtime.errors import BadArgument, CompileError

SCRIPT = """
from shadeloom import *

@material
def waves(sh, s, tint: Color = (0.1, 0.1, 0.1), gain: Float = 0.0):
    sh.wave = sin(s.position.x * 4 + s.generated.z * 3) * cos(s.world_position.y * 3)
    return PBR(
        base_color=mix(tint, Color(abs(s.normal)), s.uv.y),
        roughness=0.5 + 0.3 * sh.wave,
        emission=Color(0, 0, 0.2) * abs(s.world_normal.z),
        normal=normalize(Vec3(0.3, -0.2, 1)),
        height=gain * sh.wave,
    )
"""


def cycles_bake(obj, kind, size=64, samples=1, **options):
    """A pass of the object's material, over its UVs."""
    image = bpy.data.images.new("pass", size, size, float_buffer=True, is_data=True)
    tree = obj.active_material.node_tree
    node = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
    node.image, node.select = image, True
    bpy.context.scene.cycles.samples = samples
    bpy.ops.object.bake(type=kind, margin=0, **options)
    tree.nodes.remove(node)
    return np.array(image.pixels).reshape(size, size, 4)[..., :3]


def emitted(obj, shade, values=None, **options):
    attach([obj], shade, values or {})
    return cycles_bake(obj, "EMIT", **options)


def test_cycles_renders_what_a_bake_gives(addon, tmp_path):
    path = tmp_path / "waves.py"
    path.write_text(SCRIPT)
    arguments = {"material": str(path), "values": "tint=0.8,0.3,0.1; gain=0.1"}
    ball = add("uv_sphere", location=(0.3, 0.2, 0), rotation=(0.4, 0.2, 1))
    ball.data.shade_smooth()

    def passes():
        found = [cycles_bake(ball, kind) for kind in ("ROUGHNESS", "EMIT", "NORMAL")]
        return [cycles_bake(ball, "DIFFUSE", pass_filter={"COLOR"}), *found]

    assert bpy.ops.shadeloom.use_in_cycles(**arguments) == {"FINISHED"}
    assert addon.render.engine == "CYCLES" and addon.cycles.shading_system
    live = passes()
    assert bpy.ops.shadeloom.bake(**arguments, size=256, samples=1) == {"FINISHED"}
    for shown, baked in zip(live, passes(), strict=True):
        away_from_poles = np.s_[6:-6]
        assert shown[away_from_poles].std() > 0.03
        assert np.quantile(abs(shown - baked)[away_from_poles], 0.99) < 0.02


def test_a_preset_renders_like_its_bake(addon):
    add("plane")
    bpy.ops.shadeloom.use_in_cycles(material="rusty_paint")
    live = render(addon, samples=16)
    bpy.ops.shadeloom.bake(material="rusty_paint", size=256)
    baked = render(addon, samples=16)
    assert live.std() > 0.05 and abs(live - baked).mean() < 0.01


@struct
class Lamp:
    on: Bool
    color: Color


def test_parameters_of_every_type_are_sockets(addon):
    @material
    def lit(
        sh,
        s,
        lamps: Array[Lamp, 2] = (Lamp(False, 0), Lamp(False, 0)),
        turn: Mat2 = Mat2(),
        corner: Vec4 = Vec4(),
        count: UInt = 1,
        normal: IVec2 = (0, 0),
        twice: bool = False,
    ):
        sh.light = sum(select(lamp.on, lamp.color, 0) for lamp in lamps)
        sh.rest = Color(turn @ corner.zw, Float(count >> 30) + Float(normal.y))
        return PBR(emission=(sh.light + sh.rest) * (2 if twice else 1))

    values = {
        "lamps": [Lamp(False, 9), Lamp(True, (0.1, 0.2, 0.3))],
        "turn": [[0, 1], [2, 0]],
        "corner": (0, 0, 3, 4),
        "count": 2**32 - 1,
        "normal": (0, -1),
        "twice": True,
    }
    plane = add("plane")
    np.testing.assert_allclose(emitted(plane, lit, values, size=2)[0, 0], (8.2, 12.4, 4.6), 1e-5)


def test_attributes_and_their_defaults(addon):
    @material
    def painted(sh, s):
        return PBR(emission=Color(s.attribute("wet"), s.attribute("absent", default=0.5), 0))

    plane = add("plane")
    assert "lacks the attribute 'wet'" in attach([plane], painted, {}).warnings[0]
    plane.data.attributes.new("wet", "FLOAT", "POINT").data.foreach_set("value", [0.25] * 4)
    assert not attach([plane], painted, {}).warnings
    np.testing.assert_allclose(cycles_bake(plane, "EMIT", 2)[0, 0], (0.25, 0.5, 0), atol=1e-6)


def test_masks_are_traced_in_the_scene(addon):
    @material
    def masked(sh, s):
        return PBR(emission=Color(s.ambient_occlusion(1000), s.thickness(10), s.curvature_at(0.5)))

    add("plane", size=4000, location=(0, 0, -3)).select_set(False)
    ball = add("uv_sphere", radius=2, segments=96, ring_count=48)
    ball.data.shade_smooth()
    estimate, neighbours = attach([ball], masked, {}).warnings
    assert "curvature is estimated" in estimate and "neighbours" in neighbours
    texels = cycles_bake(ball, "EMIT", 16)
    up = -np.cos((np.arange(16) + 0.5) / 16 * np.pi)
    np.testing.assert_allclose(texels[..., 0].mean(axis=1), (1 + up) / 2, atol=0.03)
    np.testing.assert_allclose(texels[..., 1:].mean(axis=(0, 1)), (3.77, 1 / 2), rtol=0.1)


def test_time_follows_the_scene(addon):
    @material
    def ticking(sh, s):
        return PBR(emission=Color(s.frame, s.time, 0))

    plane = add("plane")
    attach([plane], ticking, {})
    addon.frame_set(48)
    np.testing.assert_allclose(cycles_bake(plane, "EMIT", 2)[0, 0], (48, 2, 0), 1e-6)
    addon.render.fps = 12
    np.testing.assert_allclose(cycles_bake(plane, "EMIT", 2)[0, 0], (48, 4, 0), 1e-6)
    curves = plane.active_material.node_tree.animation_data.drivers
    assert [curve.driver.is_simple_expression for curve in curves] == [True, True]


def test_an_endless_loop_is_magenta_and_does_not_hang(addon):
    @material
    def stepping(sh, s, stride: Float = 0.25):
        sh.x = var(0.0)
        with sh.while_(lambda: sh.x < s.uv.x + 1):
            sh.x += stride
        return PBR(base_color=Color(sh.x / 4))

    plane = add("plane")
    for stride, is_magenta in ((0, True), (0.25, False)):
        attach([plane], stepping, {"stride": stride})
        red, green, _ = cycles_bake(plane, "DIFFUSE", 2, pass_filter={"COLOR"})[0, 0]
        assert (red > 0.9 and green == 0) == is_magenta


def test_originals_are_kept_and_a_second_call_replaces_the_first(addon, tmp_path):
    cube, twin = add("cube"), add("cube")
    twin.data = cube.data
    twin.select_set(False)
    cone = add("cone")
    cube.data.materials.append(node_material("Shared"))
    cone.data.materials.append(node_material("Own"))
    for wear in (0.1, 0.9):
        bpy.ops.shadeloom.use_in_cycles(material="rusty_paint", values=f"wear={wear}")
    assert twin.active_material.name == "Shared"
    assert cube.active_material == cone.active_material
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert sorted(bpy.data.materials.keys()) == ["Own", "Shared", "rusty_paint (OSL)"]
    assert bpy.data.texts.keys() == ["rusty_paint_shader.osl"]
    nodes = bpy.data.materials["rusty_paint (OSL)"].node_tree.nodes
    assert nodes["Script"].inputs["wear"].default_value == pytest.approx(0.9)


def test_a_failure_names_the_python_line_and_changes_nothing(addon, monkeypatch):
    @material
    def plain(sh, s, gain: Float = 1.0):
        sh.doubled = gain * 2
        return PBR(roughness=sh.doubled)

    @material
    def threaded(sh, s):
        return PBR(roughness=Float(thread_index()))

    plane = add("plane")
    before, program = snapshot(), plain.program("osl")
    with pytest.raises(BadArgument, match="gain"):
        attach([plane], plain, {"gain": (1, 2)})
    with pytest.raises(Unsupported) as refused:
        attach([plane], threaded, {})
    broken = replace(program, source=program.source.replace("* 2.0", "* nothing"))
    monkeypatch.setattr(plain, "program", lambda *_: broken)
    with pytest.raises(CompileError, match=r"as OSL: .*nothing") as failed:
        attach([plane], plain, {})
    for caught, shade in ((refused, threaded), (failed, plain)):
        assert caught.value.location == (__file__, shade.signature.origin.line + 2)
    assert not changes(before)
