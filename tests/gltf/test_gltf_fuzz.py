"""Damaged and outsized files end in a result or a refusal, and take little memory on the way."""

import copy
import json
import random
import struct
import tracemalloc
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from support.files import slots
from support.models import QUAD, QUAD_UV, Builder

from shadeloom import PBR, Color, material, preview
from shadeloom.bake.job import Settings
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.gltf.bake import Model
from shadeloom.gltf.document import Document
from shadeloom.gltf.finish import add_tangents
from shadeloom.gltf.save import to_files

JUNK = [None, True, "", "VEC2", "\ud800", [], {}, [1], {"a": 1}, [0, 0, 0], [1e30, 1e-30, -1]]
JUNK += [-1, 0, 1, 2, 3, 5, 0.5, 1e-40, 1e38, 1e300, 5121, 60_000, 1 << 24, 1 << 31, 10**400]
WORDS = [struct.pack("<f", x) for x in (np.nan, np.inf, 3e38, 1e17, -1e9, 1e-44, 0)]
WORDS.append(b"\xff" * 4)
MOST_BYTES = 100 << 20


@material
def bumpy(sh, s):
    return PBR(base_color=Color(s.world_position) + s.attribute("Color", Color, 0), height=s.uv.x)


def rich_model():
    """Has each part of the format that is read."""
    b = Builder()
    texture = b.texture(0)[0] | {"extensions": {"KHR_texture_transform": {"scale": [2, 2]}}}
    b.root["textures"][0]["sampler"] = b.add("samplers", wrapS=33071, magFilter=9728)
    look = b.add(
        "materials",
        normalTexture=texture | {"scale": 0.5, "texCoord": 0},
        pbrMetallicRoughness={"baseColorFactor": [1, 1, 1, 1], "roughnessFactor": 0.5},
        alphaCutoff=0.5,
        extensions={"KHR_materials_ior": {"ior": 1.4}},
    )
    morph = b.accessor(QUAD)
    del b.root["accessors"][morph]["bufferView"]
    b.root["accessors"][morph]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": b.view(bytes([3])), "componentType": 5121},
        "values": {"bufferView": b.view(QUAD[3].tobytes(), byteStride=12)},
    }
    quad = b.quad(material=look, targets=[{"POSITION": morph}])
    quad["attributes"]["COLOR_0"] = b.accessor(np.full((4, 4), 51, "u1"), normalized=True)
    b.show(quad, scale=[1, 2, -3], rotation=[0, 0, 0, 1], children=[b.add("nodes", name="joint")])
    bind = b.accessor(np.eye(4, dtype="f4").reshape(1, 16))
    b.show(b.quad(QUAD_UV, mode=6), skin=b.add("skins", joints=[0], inverseBindMatrices=bind))
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": b.accessor(QUAD[:2])}}}
    b.root["scenes"][0]["nodes"].append(b.add("nodes", mesh=1, extensions=copies))
    keys = {"input": b.accessor(np.arange(4, dtype="f4")), "output": b.accessor(QUAD)}
    moving = {"sampler": 0, "target": {"node": 1, "path": "scale"}}
    b.add("animations", samplers=[keys], channels=[moving])
    b.root["extensionsUsed"] = ["KHR_materials_ior", "KHR_texture_transform", *copies]
    return b


def damaged(seed):
    dice, b = random.Random(seed), rich_model()
    if seed % 4 == 0:  # numbers, but not those of the image, which comes first
        at = dice.randrange(b.root["bufferViews"][1]["byteOffset"], len(b.blob), 4)
        b.blob = b.blob[:at] + dice.choice(WORDS) + b.blob[at + 4 :]
    root = b.json()
    if seed % 8 == 1:
        (pieces,) = to_files(Document(root), Path("a.glb")).values()
        data = bytearray(b"".join(pieces))
        data[dice.randrange(dice.choice([20, len(data)]))] ^= 1 << dice.randrange(8)
        return data[: dice.choice([None, None, dice.randrange(len(data))])]
    if seed % 4:
        owner, key = dice.choice(list(slots(root)))
        owner[key] = copy.deepcopy(dice.choice(JUNK))
        if dice.random() < 0.2:
            del owner[key]
    return json.dumps(root).encode()


def bake(path):
    baked = Model(path).bake(bumpy, settings=Settings(width=16, height=16, samples=1, margin=1))
    baked.files("a.gltf")
    add_tangents(Document.parse(*baked.files("a.glb").values()))


def show(path):
    preview.render(preview.read_model(path), 16, samples=1)


@contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("use", [bake, show])
def test_a_damaged_file_ends_in_a_result_or_a_refusal(tmp_path, use):
    use(path := rich_model().save(tmp_path / "fuzz.gltf"))
    seeds, finished = [*range(60), 240], 0  # The last has NaN in a morph target.
    for seed in seeds:
        path.write_bytes(damaged(seed))
        with suppress(ShadeloomError):
            use(path)
            finished += 1
    assert 0.1 < finished / len(seeds) < 0.8


def no_data(b):
    b.add("accessors", componentType=5126, type="MAT4", count=1 << 24)


def overlapping_views(b):
    b.root["bufferViews"] += [b.root["bufferViews"][b.view(bytes(100_000))]] * 2000


def overlapping_accessors(b):
    b.root["accessors"] += [b.root["accessors"][b.accessor(np.zeros(100_000, "u1"))]] * 2000


def strip(b):
    return b.quad(mode=5) | {"indices": b.accessor(np.resize(np.arange(4, dtype="u1"), 100_000))}


def repeated_primitives(b):
    b.show(*[strip(b)] * 700)


def repeated_meshes(b):
    b.show(strip(b))
    for place in range(700):
        b.root["scenes"][0]["nodes"].append(b.add("nodes", mesh=1, translation=[place, 0, 0]))


def many_instances(b):
    places = b.add("accessors", componentType=5126, type="VEC3", count=60_000)
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}}
    b.root["nodes"] += [{"mesh": 0, "extensions": copies}] * 20


def many_attributes(b):
    b.root["meshes"][0]["primitives"][0]["attributes"] |= {f"_{k}": 0 for k in range(300)}


def deep_extras(b):
    b.root["meshes"][0]["extras"] = json.loads("[" * 600 + "]" * 600)


@pytest.mark.parametrize(
    ("swell", "message"),
    [
        (no_data, "16,777,216 elements"),
        (overlapping_views, "over 64 times"),
        (overlapping_accessors, "over 64 times"),
        (repeated_primitives, "69,998,602 triangles, and"),
        (repeated_meshes, "triangles, counting each instance"),
        (many_instances, "1,200,001 instances"),
        (many_attributes, "303 attributes"),
        (deep_extras, "nests more than"),
    ],
)
def test_a_small_file_that_asks_for_much_is_refused_before_it_is_unpacked(tmp_path, swell, message):
    b = Builder()
    b.show(b.quad())
    swell(b)
    path = b.save(tmp_path / "small.gltf")
    assert path.stat().st_size < 500_000
    for use in (bake, show):
        with little_memory(), pytest.raises(ShadeloomError, match=message):
            use(path)
