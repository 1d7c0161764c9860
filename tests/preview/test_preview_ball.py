import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from shadeloom import *
from shadeloom import preview
from shadeloom.bake.job import Settings
from shadeloom.cli.main import main
from shadeloom.gltf.bake import bake_model
from shadeloom.gltf.looks import Look
from shadeloom.loading.resolve import load_material
from shadeloom.preview.shading import shade

SCRIPT = """from shadeloom import *

@material
def plain(sh, s: Surface, color: Color = (1, 1, 1), rough: Float = 0.5, metal: Float = 0.0) -> PBR:
    return PBR(base_color=color, roughness=rough, metallic=metal)
"""
FURNACE = preview.Lighting(studio=0, ambient=1)


@pytest.fixture
def plain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain.py").write_text(SCRIPT)
    return load_material("plain.py")


@pytest.mark.parametrize("values", [{}, {"rough": 0}, {"rough": 1}, {"rough": 0.1, "metal": 1}])
def test_a_white_ball_vanishes_in_a_furnace(plain, values, backend):
    ball, behind = preview.on_ball(plain, values, 24, backend=backend), preview.Camera(225, -35)
    light = preview.render(ball, 24, camera=behind, lighting=FURNACE, samples=64, backend=backend)
    solid = light.linear[light.linear[..., 3] > 0.999, :3]
    assert len(solid) > 300 and 0.97 < solid.mean() <= 1.002 and solid.max() < 1.03


def test_the_ball_has_an_edge_and_a_hollow():
    @material
    def masks(sh, s: Surface) -> PBR:
        sh.hidden = s.ambient_occlusion(0.3, 16, only_local=True) < 0.75
        shown = Color(Float(s.curvature > 6), Float(sh.hidden), 0)
        return PBR(base_color=Color(0), specular=0, emission=shown)

    light = preview.render(preview.on_ball(masks, size=48), 48, samples=1).linear
    edges, hollows = light[light[..., 3] > 0, :2].mean(axis=0)
    assert 0.005 < edges < 0.1 and 0.005 < hollows < 0.2


def test_a_shader_holds_only_what_its_material_has():
    def source(**factors):
        style = Look(factors).style()
        lit = style._replace(features=style.features | {"environment"})
        return shade.program("wgsl", style=lit).source

    marks = {
        "fn charlie(": "sheen_color",
        "let coat_normal": "clearcoat",
        "fn transmitted(": "transmission",
    }
    for mark, channel in marks.items():
        assert mark not in source()
        assert mark in source(**{channel: 1})
    assert "fn texel_at" not in source()


def test_threads_get_the_same_thumbnails_as_one_does(plain):
    def thumbnail(color):
        return preview.thumbnail(plain, 24, {"color": color})

    colors = np.eye(3).tolist()
    with ThreadPoolExecutor(3) as pool:
        files = list(pool.map(thumbnail, colors))
    assert files == list(map(thumbnail, colors))
    middles = [np.asarray(PIL.Image.open(io.BytesIO(file)))[14, 10] for file in files]
    assert [middle[:3].argmax() for middle in middles] == [0, 1, 2]


def test_the_command_shows_a_material_and_a_model(plain, capsys):
    assert main("preview plain.py --size 40x24 --set color=0,0.5,0".split()) == 0
    assert capsys.readouterr().out == "wrote plain.png: 40x24\n"
    pixels = np.asarray(PIL.Image.open("plain.png")).astype(int)
    assert pixels.shape == (24, 40, 4) and not pixels[:, :7].any()
    assert pixels[14, 18, 1] > 100 > pixels[14, 18, 0]
    assert pixels[6:10, 13:17, 1].mean() > pixels[17:21, 20:24, 1].mean() + 30  # lit from top left
    bake_model("plane", plain, {"color": (0.5, 0, 0)}, Settings(16, 16)).save("red.glb")
    assert main("preview red.glb -o new/red.png --size 24 --azimuth 0 --elevation 90".split()) == 0
    pixels = np.asarray(PIL.Image.open("new/red.png"))
    assert (pixels[5:19, 5:19, 3] == 255).all() and pixels[12, 12, 0] > 100 > pixels[12, 12, 1]


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("marbel", 1, "Did you mean 'marble'"),
        ("absent.glb", 1, "cannot read"),
        ("plain.py", 2, "plain.png exists"),
        ("marble -o out.jpg", 2, ".png"),
        ("marble --size 0", 2, "0"),
        ("marble --size 8k", 2, "4096"),
        ("marble --samples 0", 2, "samples"),
        ("marble --azimuth nan", 2, "finite"),
        ("marble --set veins=9", 2, "veins"),
        ("model.glb --set veins=1", 2, "--set"),
    ],
)
def test_the_command_refuses_in_a_line(plain, capsys, line, status, said):
    Path("plain.png").write_text("a texture")
    assert main(["preview", *line.split()]) == status
    assert said in capsys.readouterr().err.splitlines()[-1]
    assert [path.read_text() for path in Path().glob("*.png")] == ["a texture"]
