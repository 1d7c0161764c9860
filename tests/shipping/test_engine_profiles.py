"""An engine's file holds only what its importer reads, and a folder has its packing."""

import json
import re

import numpy as np
import pytest
from PIL import Image
from shipped_models import assert_same_surface, dome, images, shipped, untidy
from support.command import call
from support.models import QUAD, Builder, make_maps
from support.validator import assert_valid

from shadeloom.bake.outputs import OutputFormat, write_folder
from shadeloom.gltf.document import Document

LOOKS = {
    "Glass": {"transmission": {"transmissionFactor": 1}, "volume": {}, "ior": {"ior": 1.45}},
    "Velvet": {"sheen": {"sheenColorFactor": [1, 0, 0]}},
    "Lamp": {"emissive_strength": {"emissiveStrength": 8}},
    "Plastic": {"specular": {"specularFactor": 0.9}},
}


@pytest.mark.parametrize(
    ("engine", "kept", "warned"),
    [
        ("godot", {"emissive_strength"}, {"Glass", "Velvet"}),
        ("unity", {"transmission"}, {"Glass", "Velvet", "Lamp"}),
        ("unreal", {"transmission", "ior", "sheen", "emissive_strength", "specular"}, {"Glass"}),
    ],
)
def test_what_an_engine_does_not_read_is_converted_or_warned_of(tmp_path, engine, kept, warned):
    b = Builder()
    for name, look in LOOKS.items():
        extensions = {f"KHR_materials_{key}": body for key, body in look.items()}
        glow = [0.5, 0.25, 0] if name == "Lamp" else [0, 0, 0]
        b.show(
            dome(
                b,
                2,
                material=b.add("materials", name=name, extensions=extensions, emissiveFactor=glow),
            )
        )
    pointer = {"KHR_animation_pointer": {"pointer": "/materials/2/emissiveFactor"}}
    keys = {"input": b.accessor(np.arange(4, dtype="f4")), "output": b.accessor(QUAD)}
    b.add(
        "animations",
        samplers=[keys],
        channels=[{"sampler": 0, "target": {"path": "pointer", "extensions": pointer}}],
    )
    b.root["extensionsUsed"] = [
        *pointer,
        *(f"KHR_materials_{x}" for y in LOOKS.values() for x in y),
    ]
    document, said = shipped(b, tmp_path, engine)
    assert_valid(tmp_path / "out.glb")
    used = {name.removeprefix("KHR_materials_") for name in document.root["extensionsUsed"]}
    assert used == kept | (set(pointer) if engine == "godot" else set())
    assert {name for name in LOOKS if name in str(said.warnings)} == warned
    assert (
        ("animations" in document.root)
        == (engine == "godot")
        != ("animation of" in str(said.warnings))
    )
    glass, _, lamp, _ = document.root["materials"]
    assert (glass.get("alphaMode") == "BLEND") == (engine == "godot")
    assert lamp["emissiveFactor"] == ([1, 0.5, 0] if engine == "unity" else [0.5, 0.25, 0])


def test_the_command_turns_a_web_file_into_each_engines(tmp_path, capfd):
    untidy().save(tmp_path / "in.gltf")
    web = tmp_path / "web.glb"
    assert " kB in " in call(capfd, "bake --profile web", tmp_path / "in.gltf", "-o", web).out
    needs = {"godot": {"EXT_texture_webp"}, "unreal": {"KHR_mesh_quantization"}}
    needs["unity"] = needs["unreal"] | {"EXT_mesh_gpu_instancing"}
    for engine, extensions in needs.items():
        call(capfd, f"bake --profile {engine}", web, "-o", path := tmp_path / f"{engine}.glb")
        document = Document.load(path)
        assert set(document.root["extensionsUsed"]) == extensions | {"KHR_texture_transform"}
        assert b"meshopt" not in path.read_bytes()
        assert images(document)["picture"].format == ("WEBP" if engine == "godot" else "PNG")
    assert_same_surface(tmp_path / "in.gltf", tmp_path / "godot.glb", 3e-4)
    assert_valid(*(tmp_path / f"{engine}.glb" for engine in needs))
    call(
        capfd, "bake --profile web --keep Nobody --strict", web, "-o", tmp_path / "no.glb", status=1
    )
    assert not (tmp_path / "no.glb").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-o maps --budget 2MB", "is for a glTF file"),
        ("-o a.glb --budget 2", "with its unit"),
        ("-o a.glb --keep Door", "needs --profile web"),
        ("-o a.glb --format png --quality 80", "no quality"),
        ("-o a.glb --names T_{object}_{map}", "is for a folder"),
        ("-o maps --profile unreal --format webp", "reads no WebP"),
        ("-o maps --names T_{object}_N", "as normal=T_{object}_N"),
        ("-o maps --names ../{object}_{map}", "letters, digits"),
        ("-o maps --names nomal={object}", "no map 'nomal'"),
        ("-o maps --pack m=ao,0,0", "needs the mesh map ao"),
        ("-o maps --pack m=normal,0,0", "take normal.r or"),
        ("-o maps --pack m=0,0,0,1 --format jpeg", "JPEG has none"),
    ],
)
def test_a_mistake_is_refused_before_the_bake(capfd, monkeypatch, tmp_path, line, message):
    monkeypatch.chdir(tmp_path)
    assert message in call(capfd, f"bake plane --material brick {line}", status=2).err


def read(path):
    return np.asarray(Image.open(path))[::-1]


def test_names_and_packs(tmp_path):
    maps = make_maps(varying=["base_color", "roughness", "metallic", "normal"])
    names = ["T_{object}_{short}", "rm={object}-packed"]
    packs = ["rm=metallic, 1, normal.y, smoothness"]
    for _ in range(2):  # The second replaces the first.
        write_folder({"Old Crate": maps}, tmp_path, OutputFormat.of("unreal", names, packs))
    expected = {"T_Old_Crate_BC.png", "T_Old_Crate_N.png", "Old_Crate-packed.png", "Old_Crate.json"}
    assert {path.name for path in tmp_path.iterdir()} == expected
    orm, normal = maps.images["orm"], maps.images["normal"]
    assert (read(tmp_path / "T_Old_Crate_N.png")[..., 1] == 255 - normal[..., 1]).all()
    packed = np.dstack([orm[..., 2], np.full((8, 8), 255), 255 - normal[..., 1], 255 - orm[..., 1]])
    assert (read(tmp_path / "Old_Crate-packed.png") == packed).all()
    described = json.loads((tmp_path / "Old_Crate.json").read_text())["maps"]["rm"]
    assert described["channels"] == {"metallic": "r", "normal.g": "b", "smoothness": "a"}


def test_godots_material_names_the_files_and_their_channels(tmp_path):
    maps = make_maps(
        varying=["roughness", "normal", "emission"], scales={"emission": 5}, base_color=(0.5, 0, 1)
    )
    form = OutputFormat.of("godot", ["T_{object}_{short}"], ["rough=0,0,roughness"])
    write_folder({'A "crate"': maps}, tmp_path, form)
    head, _, body = (tmp_path / "A_crate.tres").read_text().partition("[resource]\n")
    files = {f"ExtResource({k})": file for file, k in re.findall('path="(.*)" id=(".*")', head)}
    values = {key: files.get(x, x) for key, x in (line.split(" = ") for line in body.splitlines())}
    assert all((tmp_path / file).exists() for file in files.values())
    assert values["resource_name"] == r'"A \"crate\""'
    assert values["albedo_color"] == "Color(0.735357, 0.0, 1.0, 1.0)"
    assert (values["roughness_texture"], values["roughness_texture_channel"]) == (
        "T_A_crate_rough.png",
        "2",
    )
    assert (values["normal_texture"], values["metallic_specular"]) == ("T_A_crate_N.png", "0.5")
    assert (values["emission_texture"], values["emission_energy_multiplier"]) == (
        "T_A_crate_E.png",
        "5.0",
    )
    (tmp_path / "A_crate.tres").write_text("edited")
    write_folder({'A "crate"': maps}, tmp_path, form)
    assert (tmp_path / "A_crate.tres").read_text() == "edited"
