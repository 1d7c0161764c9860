"""A bundle does what its script does."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from bundle_subjects import VALUES, distances, distances_arguments, everything, pictured, sums

from shadeloom import *
from shadeloom.cli.main import main
from shadeloom.loading.resolve import load, load_material
from shadeloom.plan.dependence import dependence
from shadeloom.runtime import cuda
from shadeloom.runtime.bundles import schema
from shadeloom.runtime.bundles.writing import bundle_files
from shadeloom.runtime.device import get_device
from shadeloom.runtime.embedding import Host

SUBJECTS = Path(__file__).with_name("bundle_subjects.py")
FORMAT_1 = Path(__file__).with_name("format_1")


def files_of(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def baked(folder, material, *options):
    path = folder / "model.glb"
    assert main(["bake", *options, "--material", str(material), "-o", str(path)]) == 0
    return path.read_bytes()


def maps_of(glb):
    length = int.from_bytes(glb[12:16], "little")
    document, data = json.loads(glb[20 : 20 + length]), glb[28 + length :]
    views = [document["bufferViews"][image["bufferView"]] for image in document["images"]]
    return [
        np.int16(PIL.Image.open(io.BytesIO(data[view.get("byteOffset", 0) :]))) for view in views
    ]


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def test_exporting_twice_gives_the_same_bytes_from_anywhere(exported, tmp_path):
    (tmp_path / "moved.py").write_bytes(SUBJECTS.read_bytes())
    command = [
        sys.executable,
        "-m",
        "shadeloom",
        "export",
        "moved.py:everything",
        "-o",
        "again.zip",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "again.zip").read_bytes() == exported(
        "everything", suffix=".zip"
    ).read_bytes()


@pytest.mark.parametrize("name", ["everything", "distances", "sums"])
def test_a_manifest_fits_the_published_schema(exported, name):
    manifest = json.loads((exported(name) / "manifest.json").read_bytes())
    jsonschema = pytest.importorskip("jsonschema")
    jsonschema.Draft202012Validator(schema.schema()).validate(manifest)
    assert {Path(path) for path in manifest["files"]} == files_of(exported(name)).keys() - {
        Path("manifest.json")
    }


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rusty_paint", "sphere --size 32 --set wear=0.7"),
        ("everything", "cube --size 48x32 --samples 1 --set gain=0.5"),
    ],
)
def test_a_bake_from_a_bundle_is_that_from_its_script(exported, tmp_path, backend, name, options):
    options = [*options.split(), "--backend", backend]
    script = name if name == "rusty_paint" else f"{SUBJECTS}:{name}"
    assert baked(tmp_path, exported(name), *options) == baked(tmp_path, script, *options)


@pytest.mark.parametrize("name", ["rusty_paint", "everything"])
def test_a_bundle_depends_on_as_little_of_the_scene_as_its_script(exported, name):
    script = everything if name == "everything" else load_material(name)
    assert dependence(load_bundle(exported(name)).program()) == dependence(script.program())


def layered(lower, upper):
    @material
    def layers(sh, s: Surface, picture: Image[Unorm8[Vec4]], cover: Float = 0.4) -> PBR:
        under = mix(lower(s, cover), lower(s.replace(uv=s.uv.yx), gain=0.1), 0.5)
        return mix(under, upper(s, picture, strength=cover), cover)

    return layers


def test_bundles_layer_in_a_script_which_exports_in_turn(exported, tmp_path, backend):
    inner = layered(load_bundle(exported("everything")), load_bundle(exported("pictured")))
    for name, content in bundle_files(inner).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    outer = load_bundle(tmp_path)

    @material
    def twice_linked(sh, s: Surface, picture: Image[Unorm8[Vec4]], cover: Float = 0.4) -> PBR:
        return outer(s, picture, cover)

    random = np.random.default_rng(0)
    point = {"normal": (0, 0, 1), "along_u": (1, 0, 0), "along_v": (0, 1, 0)}
    arrays = {
        "picture": random.random((5, 7, 4)),
        "surface:points": [
            {"uv": random.random(2), "position": random.random(3), **point} for _ in range(20)
        ],
        "surface:attributes": random.random((20, 4)),
    }
    results = []
    for thing in (layered(everything, pictured), twice_linked):
        with Host(thing, get_device(backend), entry="points") as host:
            host.init(arrays)
            host.frame()
            results.append(host.arrays["surface:results"].read())
    assert results[0].tobytes() == results[1].tobytes() and results[0]["emission"].std() > 0.01
    assert cuda.compile(twice_linked.program("cuda"), "compute_75")


def test_parameters_keep_their_controls_and_python_ones_are_fixed(exported):
    bundle = load_bundle(exported("everything", "--set", "bands=2", "--set", "gain=0.5"))
    gain, *others = bundle.parameters
    assert (gain.default, gain.min, gain.max) == (0.5, 0, 1)
    assert gain.description == everything.parameters[0].description
    assert others == list(everything.parameters[2:])
    assert bundle.bundle.manifest["fixed"] == {"bands": "2"}
    assert bundle.program("osl").source == everything.program("osl", bands=2).source


def test_a_kernel_runs_as_its_script_does(exported, backend):
    bundle, arguments = load(str(exported("distances", suffix=".zip"))), distances_arguments()
    assert same(
        bundle.run(backend=backend, **arguments), distances.run(backend=backend, **arguments)
    )
    assert [slot.name for slot in bundle.slots] == [slot.name for slot in distances.slots][:-1]
    assert bundle.slots[3].annotation == Atomic[Int]


def test_a_graph_runs_as_its_script_does(exported, backend):
    result = load_bundle(exported("sums")).run(values=VALUES, width=5, backend=backend)
    assert same(result, sums.run(values=VALUES, width=5, backend=backend))
    assert result.picture.shape == (20, 5, 4) and result.counts.tolist() == [6, 0, 0]


@pytest.mark.parametrize("name", ["kernel", "kernel.zip"])
def test_a_bundle_exported_onto_itself_takes_new_values_and_loses_nothing(tmp_path, name, capfd):
    path = str(tmp_path / name)
    assert main(["export", f"{SUBJECTS}:distances", "-o", path]) == 0
    assert main(["export", path, "-o", path, "--set", "scale=3"]) == 0
    before = files_of(tmp_path)
    assert main(["export", path, "-o", path, "--target", "cuda"]) == 1
    assert "would lose its .bin, .wgsl files" in capfd.readouterr().err
    assert files_of(tmp_path) == before and load(path).parameters[0].default == 3


def test_loading_again_gives_the_same_object_until_it_is_exported_again(tmp_path):
    export = ["export", f"{SUBJECTS}:distances", "-o", str(tmp_path / "kernel")]
    assert main([*export, "--artifact", "ptx"]) == 0
    first = load(str(tmp_path / "kernel"))
    assert load(str(tmp_path / "kernel")) is first
    (tmp_path / "kernel/notes.txt").write_text("mine")
    assert main([*export, "--set", "scale=3", "--target", "wgsl"]) == 0
    assert load(str(tmp_path / "kernel")).parameters[0].default == 3
    assert sorted(path.name for path in (tmp_path / "kernel").iterdir()) == [
        "data",
        "manifest.json",
        "notes.txt",
        "wgsl",
    ]


def test_a_folder_of_other_files_is_not_written_to(tmp_path, capsys):
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    assert main(["export", "blur", "-o", str(tmp_path)]) == 1
    assert "holds other files" in capsys.readouterr().err and len(files_of(tmp_path)) == 1


def test_what_passes_webgpus_limits_is_split_or_refused():
    @material
    def six(sh, s: Surface, a: Image, b: Image, c: Image, d: Image, e: Image, f: Image) -> PBR:
        return PBR(base_color=sum(each.sample(s.uv, "nearest").rgb for each in (a, b, c, d, e, f)))

    programs = json.loads(bundle_files(six, targets=["wgsl"])["manifest.json"])["programs"]
    assert [len(each["wgsl"]["bindings"]) for each in programs] == [8] * 7

    @kernel
    def nine(
        sh,
        a: Image,
        b: Image,
        c: Image,
        d: Image,
        e: Image,
        f: Image,
        g: Image,
        h: Image,
        out: OutputImage,
    ):
        out[0, 0] = a[0, 0]

    with pytest.raises(ShadeloomError, match=r"9 buffers.* WebGPU promises 8"):
        bundle_files(nine)
    assert "cuda/nine.cu" in bundle_files(nine, targets=["cuda"])


def test_the_square_entry_gives_known_bytes(backend):
    @material
    def slope(sh, s: Surface) -> PBR:
        return PBR(
            base_color=Color(0.5),
            roughness=s.uv.x,
            metallic=s.generated.y,
            height=0.5 * s.position.x,
        )

    with Host(slope, get_device(backend)) as host:
        host.init({"map:base_color": (2, 4)})
        host.frame()
        maps = {name: array.read().tolist() for name, array in host.arrays.items()}
    assert maps["map:base_color"][0][0] == [188, 188, 188, 255]
    assert maps["map:normal"][1][2] == [70, 128, 242, 255]
    assert maps["map:orm"][1][0] == [255, 32, 191, 255]


# The files in format_1/ were written by the first release. They must never be made again.


def test_a_material_of_format_1_still_bakes(tmp_path, backend):
    options = "cube --size 48x32 --samples 1 --set gain=0.5 --backend".split()
    old = maps_of(baked(tmp_path, FORMAT_1 / "material.zip", *options, backend))
    new = maps_of(baked(tmp_path, f"{SUBJECTS}:everything", *options, backend))
    assert len(old) == len(new) > 2
    assert all(np.abs(a - b).max() <= 1 for a, b in zip(old, new, strict=True))
    assert cuda.compile(load_bundle(FORMAT_1 / "material.zip").program("cuda"), "compute_75")


def test_a_kernel_and_a_graph_of_format_1_still_run(backend):
    arguments = distances_arguments()
    balls = arguments["balls"]
    gaps = np.linalg.norm(arguments["points"][:, None] - balls["center"], axis=2) - balls["radius"]
    nearest, inside = load_bundle(FORMAT_1 / "kernel.zip").run(backend=backend, **arguments)
    table = np.arange(300) % 200 * 37 % 101 / 101
    np.testing.assert_allclose(nearest, gaps[:, ::2].min(1) * 2 + table, atol=1e-5)
    assert inside[0] == (gaps[:, ::2].min(1) < 0).sum()
    result = load_bundle(FORMAT_1 / "graph.zip").run(values=VALUES, backend=backend)
    assert (result.running == np.cumsum(VALUES)).all() and result.counts.tolist() == [6, 0, 0]
    shade = (np.cumsum(VALUES)[:96].reshape(12, 8) / 16 + 0.125) % 1
    np.testing.assert_allclose(result.picture[..., 0], (0.1 + 0.9 * shade) / 2, atol=1e-6)
