"""What a live function says of itself, and what it and the stages refuse."""

import numpy as np
import pytest
from support.drawing import LANGUAGES, Point, glslang, whole_screen

from shadeloom import *
from shadeloom.edsl.errors import MisplacedStatement, TypeMismatch, Unsupported
from shadeloom.edsl.lib import sides
from shadeloom.edsl.lib.geometry import wireframe
from shadeloom.edsl.lib.lookup import stored_image
from shadeloom.edsl.live.function import live_function
from shadeloom.edsl.live.interface import LiveOptions
from shadeloom.edsl.targets.glsl import GLSL
from shadeloom.edsl.targets.reserved import GLSL_WORDS, HLSL_WORDS
from shadeloom.edsl.types.surface import Step

ODD_NAME = 'wet */ "\n#define x'
PIXELS = np.zeros((2, 2, 4), np.uint8)


@material
def reader(
    s: Surface,
    photo: Image,
    unused: Image,
    tint: Color = param((1, 0.5, 0), min=0, max=1, description="Of the paint"),
    count: Int = 3,
) -> PBR:
    seen = photo.sample(s.uv).x + photo.sample(s.uv, "nearest", "clamp").x
    seen += stored_image(PIXELS)[0, 0].x + s.attribute(ODD_NAME) + s.attribute("dry", default=0.0)
    return PBR(base_color=tint * seen * s.time, roughness=s.thickness(0.5) * Float(count))


def assert_compiles(function):
    if function.target == "glsl":
        head = "#version 300 es\nprecision highp float;\nprecision highp int;\n"
        glslang(f"{head}{function.source}void main() {{}}", "fragment")
    else:
        glslang(f"{function.source}float4 main() : SV_Target {{ return 0; }}", "fragment", "main")


@pytest.mark.parametrize("target", ["glsl", "hlsl"])
@pytest.mark.parametrize("as_arguments", [False, True])
def test_it_tells_what_it_takes(target, as_arguments):
    options = LiveOptions("my_", {"count"}, as_arguments)
    function = live_function(reader, target, {"tint": (0, 0, 1), "photo": PIXELS}, options)
    assert [(each.role, each.source, each.required) for each in function.inputs] == [
        ("surface", "uv", True),
        ("surface", "world_position", True),
        ("attribute", ODD_NAME, True),
        ("attribute", "dry", False),
        ("clock", "time", True),
        ("mask", "thickness", True),
    ]
    assert function.inputs[-1].distance == 0.5
    (tint,) = function.uniforms
    assert (tint.layout.name, tint.default, tint.max) == ("Color", (0, 0, 1), 1)
    assert [(each.parameter, each.filter, each.wrap) for each in function.samplers] == [
        ("photo", "linear", "repeat"),
        ("photo", "nearest", "clamp"),
        ("image", "nearest", "clamp"),
    ]
    assert all(each.pixels is PIXELS for each in function.samplers)
    assert function.channels == {"base_color", "roughness"}
    assert function.entry == "my_material" and bool(function.declarations) != as_arguments
    assert "#define" not in function.source
    assert_compiles(function)


def test_an_attribute_that_the_mesh_lacks_gets_its_default_or_is_refused():
    function = live_function(reader, options=LiveOptions(absent_attributes={"dry"}))
    assert "dry" not in [each.source for each in function.inputs]
    with pytest.raises(TypeMismatch, match="the mesh lacks the attribute 'wet"):
        live_function(reader, options=LiveOptions(absent_attributes={ODD_NAME}))


@pytest.mark.parametrize(("target", "words"), [("glsl", GLSL_WORDS), ("hlsl", HLSL_WORDS)])
def test_a_script_may_use_any_name(target, words):
    @material
    def wordy(sh, s: Surface) -> PBR:
        total = s.uv.x
        for word in [*sorted(words), "gl", "gl", "GL_ES", "webgl_x", "a__b", "UV"]:
            setattr(sh, word, fract(total) + 1)
            total = getattr(sh, word)
        return PBR(roughness=mix(total, saturate(total), total))

    assert_compiles(live_function(wordy, target, options=LiveOptions(prefix="")))


def test_a_dialect_is_a_subclass():
    class Dialect(GLSL):
        operations = GLSL.operations | {"sin": GLSL.operations["cos"]}

    @material
    def wavy(s: Surface) -> PBR:
        return PBR(roughness=sin(s.uv.x))

    assert "cos(s.uv.x)" in live_function(wavy, Dialect).source


@pytest.mark.parametrize("target", LANGUAGES)
@pytest.mark.parametrize(
    "ask",
    [
        lambda s: thread_index(),
        lambda s: barrier(),
        lambda s: s.triangle,
        lambda s: ddx(s.uv.x) + s.weights.x,
        lambda s: wireframe(s, 0.1),
    ],
)
def test_what_cannot_run_live_is_refused_at_its_line(target, ask):
    @material
    def asking(s: Surface) -> PBR:
        ask(s)
        return PBR()

    with pytest.raises(Unsupported, match=f"{target.upper()} cannot express") as caught:
        live_function(asking, target)
    assert caught.value.location == (__file__, ask.__code__.co_firstlineno)


def test_kernels_and_their_arrays_are_refused():
    @kernel
    def fill(out: Output[Float]):
        out[0] = 1.0

    @material
    def numbered(s: Surface, ids: Image[Int]) -> PBR:
        return PBR(roughness=Float(ids[0, 0]))

    with pytest.raises(Unsupported, match="HLSL cannot express a kernel"):
        fill.program("hlsl")
    with pytest.raises(Unsupported, match=r"ids, as Image\[Int\]"):
        live_function(numbered)
    with pytest.raises(ShadeloomError, match="glsl, hlsl or slang, not wgsl"):
        live_function(numbered, "wgsl")


@material
def timed(s: Surface) -> PBR:
    return PBR(roughness=s.time * s.uv.x)


def in_a_branch(sh, point):
    with sh.if_(point.uv.x > 0):
        stages.shade(timed, uv=point.uv, time=0)


def beside_shade(sh, point):
    stages.shade(timed, uv=point.uv, time=0)
    timed(Surface(uv=point.uv))


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (in_a_branch, MisplacedStatement, "outside any block"),
        (beside_shade, TypeMismatch, "through stages.shade"),
        (lambda sh, p: stages.shade(timed, uv=p.uv), TypeMismatch, "timed reads time"),
        (lambda sh, p: stages.shade(timed, uvs=p.uv), TypeMismatch, "no input called uvs"),
        (lambda sh, p: stages.shade(timed, uv=Vec3(), time=0), TypeMismatch, "uv must be Vec2"),
        (lambda sh, p: Surface().curvature, Unsupported, "through stages.shade"),
        (lambda sh, p: stages.vertex_index(), MisplacedStatement, "belongs in a vertex stage"),
    ],
)
def test_a_fragment_stage_is_told_its_mistake(ask, error, message):
    @stages.fragment
    def paint(sh, point: Point) -> Vec4:
        ask(sh, point)
        return Vec4(1)

    with pytest.raises(error, match=message) as caught:
        stages.emit(whole_screen, paint)
    assert caught.value.location.file == __file__


def test_stages_must_fit_each_other():
    @struct
    class Other:
        depth: Float

    @struct
    class Flags:
        is_on: Bool

    def paint(point: Other):
        return Vec4(point.depth)

    def grey(point: Point):
        return point.uv.x

    def steep(corner: Point):
        return Vec4(ddx(corner.uv.x)), corner

    def flagged(point: Flags):
        return Vec4()

    with pytest.raises(TypeMismatch, match="must return a Vec4 and the Other"):
        stages.emit(whole_screen, stages.fragment(paint))
    with pytest.raises(TypeMismatch, match="must return a Vec4, or"):
        stages.emit(whole_screen, stages.fragment(grey))
    with pytest.raises(MisplacedStatement, match="ddx"):
        stages.emit(stages.vertex(steep), stages.fragment(grey))
    with pytest.raises(TypeMismatch, match=r"Flags\.is_on must be Floats or integers"):
        stages.fragment(flagged)
    with pytest.raises(TypeMismatch, match=r"@stages\.fragment"):
        stages.emit(whole_screen, whole_screen)


def test_a_seam_between_sides_is_as_wide_from_any_view():
    @function
    def seam(sh, x: Vec2, y: Vec2) -> Float:
        sh.normal = normalize(Vec3(0.6, 0.1, 0.7))
        sh.east = normalize(cross(sh.normal, Vec3(0, 0, 1)))
        moves = (1e-3 * (sh.east * v.x + cross(sh.normal, sh.east) * v.y) for v in (x, y))
        step_x, step_y = (Step(position=each, normal=each) for each in moves)
        return sides.box(Surface(normal=sh.normal, step_x=step_x, step_y=step_y)).seam

    assert seam((1, 2), (0.5, 3)) == pytest.approx(seam((1, 0), (0, 1)), rel=1e-3)


def test_hlsl_never_declares_a_loops_counter_again():
    @material
    def counted(sh, s: Surface) -> PBR:
        sh.total = var(0.0)
        with sh.for_(3):
            sh.total += s.uv.x
        sh.i = sh.total * 2
        return PBR(roughness=sh.i)

    source = live_function(counted, "hlsl").source
    assert "for (int i = 0;" in source and "float i =" not in source
