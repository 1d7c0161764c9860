"""Materials that read what kernels compute."""

import numpy as np
import pytest
from bake_meshes import assert_bytes, baked, flat_mesh, rectangle
from PIL import Image as Picture
from support.command import call

from shadeloom import *
from shadeloom.bake.shading.computed_inputs import computed_arrays
from shadeloom.plan.dependence import Dependence, dependence
from shadeloom.runtime.bundles.container import zipped
from shadeloom.runtime.bundles.writing import bundle_files
from shadeloom.runtime.device import get_device
from shadeloom.runtime.embedding import Host

SQUARE = flat_mesh(rectangle(0, 0, 1, 1))
ACROSS = (np.arange(8) + 0.5) / 8


@kernel
def ramp(sh, out: OutputImage[Float], unused: OutputImage[Vec2], gain: Float = 1.0):
    out[thread_position().xy] = gain * (Float(thread_position().x) + 0.5) / Float(out.width)


@kernel
def invert(sh, old: Image[Float], new: OutputImage[Float]):
    new[thread_position().xy] = 1 - old[thread_position().xy]


@material
def shaded(sh, s: Surface, gain: Float = 1.0, metallic: Float = 0.0) -> PBR:
    picture = computed(invert, old=computed(ramp, grid=8, gain=gain).out)
    return PBR(roughness=picture.sample(s.uv, "nearest"), metallic=metallic * s.uv.y)


def roughness(maps):
    return maps.images["orm"][4, :, 1, None]


def assert_ramp(maps, expected):
    assert_bytes(roughness(maps).T, np.rint(255 * expected))


def graphs_for(work):
    statistics = get_device().statistics
    before = statistics.graphs
    work()
    return statistics.graphs - before


def test_a_kernel_runs_again_only_when_its_own_inputs_change(backend):
    def bake(**values):
        assert_ramp(
            baked(SQUARE, shaded, 8, values=values, backend=backend), 1 - values["gain"] * ACROSS
        )

    bake(gain=0.5)
    if backend == "wgpu":
        plain = graphs_for(lambda: bake(gain=0.5))
        assert graphs_for(lambda: bake(gain=0.5, metallic=1)) == plain
        assert graphs_for(lambda: bake(gain=0.25)) == plain + 2
        get_device().close()
    bake(gain=0.5)


def test_a_kernel_whose_table_alone_has_changed_runs_again():
    for top in (1.0, 0.5):

        @kernel
        def look_up(sh, out: OutputImage[Float], top: float = top):
            table = constant([top * (x + 0.5) / 2048 for x in range(2048)])
            out[thread_position().xy] = table[thread_position().x * 256 + 128]

        @material
        def tabled(sh, s: Surface) -> PBR:
            return PBR(roughness=computed(look_up, grid=8).sample(s.uv, "nearest"))

        assert look_up.program().bindings[-1].data
        assert_ramp(baked(SQUARE, tabled, 8), top * ACROSS)


def test_each_call_of_a_material_gets_its_own_parameters():
    @material
    def twice(sh, s: Surface, first: Float = 0.5, second: Float = 0.25) -> PBR:
        parts = shaded(s, first), shaded(s, second), shaded(s, 0.125)
        return PBR(roughness=3 - sum(each.roughness for each in parts))

    assert_ramp(baked(SQUARE, twice, 8, values={"second": 0.1}), 0.725 * ACROSS)


def test_a_value_that_varies_is_refused_at_its_line():
    @material
    def varying(sh, s: Surface) -> PBR:
        return shaded(s, s.uv.x)

    with pytest.raises(TraceError, match="gain of ramp is needed before") as error:
        varying.program()
    assert error.value.location.file == __file__


@kernel
def highest(sh, world_position: Buffer[Vec3], wet: Buffer[Float], top: Output[Float], time: Float):
    with sh.for_(world_position.count) as i:
        top[0] = max(top[0], world_position[i].y * wet[i] + time)


@material
def level(sh, s: Surface) -> PBR:
    return PBR(roughness=computed(highest, top=1)[0] * s.uv.x)


def bundled(thing, path):
    path.write_bytes(zipped(bundle_files(thing)))
    return load_bundle(path)


@pytest.mark.parametrize("is_bundled", [False, True])
def test_inputs_that_are_left_out_come_from_the_object(is_bundled, tmp_path):
    mesh = flat_mesh(rectangle(0, 0, 1, 1), attributes={"wet": np.full((6, 1), 0.5, "f4")})
    thing = bundled(level, tmp_path / "level.zip") if is_bundled else level
    matrix = np.diag([1, 0.5, 1, 1])
    assert_ramp(baked(mesh, thing, 8, matrix=matrix, time=0.5), 0.75 * ACROSS)
    assert dependence(thing.program()) == Dependence.POSITION
    with pytest.raises(ShadeloomError, match="attribute 'wet'"):
        baked(SQUARE, thing, 8)


def test_a_bundle_holds_the_kernels_for_bakes_and_for_hosts(tmp_path):
    bundle = bundled(shaded, tmp_path / "shaded.zip")
    assert_ramp(baked(SQUARE, bundle, 8, values={"gain": 0.75}), 1 - 0.75 * ACROSS)
    with Host(bundle) as host:
        host.init({"map:base_color": (8, 8)}, {"gain": 0.5})
        host.frame()
        assert_bytes(host.arrays["map:orm"].read()[4, :, 1][None], np.rint(255 - 127.5 * ACROSS))


def test_a_large_field_is_kept_without_its_spare_room():
    @kernel
    def mark(sh, points: Buffer[Vec3], field: OutputField[Float]):
        field[field.cell_at(points[thread_index()])] = points[thread_index()].x

    points, roomy = np.column_stack([ACROSS, [4.5 / 8] * 8, [0] * 8]), EmptyField(256, 10_000)

    @material
    def marked(sh, s: Surface) -> PBR:
        field = computed(mark, points=points, field=roomy)
        return PBR(roughness=field.sample(s.position + 0.002, "nearest"))

    assert_ramp(baked(SQUARE, marked, 8), ACROSS)
    (kept,) = computed_arrays(get_device(), marked.program(), {}).values()
    assert kept.nbytes < 200_000


PICTURED = """from shadeloom import *

@material
def pictured(sh, s: Surface, picture: Image[Vec4]) -> PBR:
    return PBR(roughness=picture.sample(s.uv, "nearest").y)
"""


def test_the_command_joins_presets_with_no_saved_image(tmp_path, capfd):
    (script := tmp_path / "pictured.py").write_text(PICTURED)
    pattern = load_kernel("reaction_diffusion").run(grid=(16, 16), cells=16, steps=40)
    expected = load_kernel("erosion").run(height=pattern, steps=9).streams
    settings = "picture=kernel:erosion#streams picture.steps=9 picture.height.grid=16"
    settings += " picture.height=kernel:reaction_diffusion picture.height.cells=16"
    sets = " ".join(f"--set {each}" for each in (*settings.split(), "picture.height.steps=40"))
    call(capfd, f"export {sets} -o", tmp_path / "fed.zip", script)
    maps = baked(SQUARE, load_bundle(tmp_path / "fed.zip"), 16)
    assert np.ptp(expected) > 0.02
    assert np.abs(maps.images["orm"][..., 1] - 255 * expected).max() <= 1
    call(
        capfd,
        f"bake plane {sets} --size 16 --samples 1 -o",
        tmp_path / "maps",
        "--material",
        script,
    )
    (file,) = (tmp_path / "maps").glob("*orm.png")
    assert np.abs(np.asarray(Picture.open(file))[::-1, :, 1] - 255 * expected).max() <= 1
    wrong = call(
        capfd,
        "bake plane -o x.glb --set picture=kernel:erosion#rivers --material",
        script,
        status=1,
    )
    assert "no output 'rivers': it has eroded, streams" in wrong.err
