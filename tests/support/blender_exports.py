"""Baking the probe materials through the operators, and reading exports without Shadeloom."""

import json
import struct
from pathlib import Path

import bpy
import numpy as np
from support.blender_scenes import png_texels

PROBES = Path(__file__).parent.parent / "addon" / "scripts" / "probes.py"


def _options(probe, options):
    return {"material": f"{PROBES}:{probe}" if probe else "", "size": 32, "samples": 1} | options


def bake(probe="paint", **options):
    assert bpy.ops.shadeloom.bake(**_options(probe, options)) == {"FINISHED"}


def export(path, probe="", **options):
    result = bpy.ops.shadeloom.export_gltf(filepath=str(path), **_options(probe, options))
    assert result == {"FINISHED"}
    return Glb(path)


class Glb:
    def __init__(self, path):
        self.path, data = path, Path(path).read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.blob = json.loads(data[20 : 20 + length]), data[28 + length :]

    def __getitem__(self, name):
        return self.json.get(name, [])

    def named(self, kind, name):
        (found,) = (item for item in self[kind] if item.get("name") == name)
        return found

    def primitives(self):
        return [primitive for mesh in self["meshes"] for primitive in mesh["primitives"]]

    def with_variant(self, number, path):
        """Write a copy that shows one material variant, which every primitive must have."""
        root = json.loads(json.dumps(self.json))
        for primitive in (each for mesh in root["meshes"] for each in mesh["primitives"]):
            mappings = primitive.pop("extensions")["KHR_materials_variants"]["mappings"]
            (primitive["material"],) = (x["material"] for x in mappings if number in x["variants"])
        del root["extensions"]["KHR_materials_variants"]
        text = json.dumps(root).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.blob), b"BIN") + self.blob
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        return path

    def view(self, index):
        view = self["bufferViews"][index]
        return self.blob[view.get("byteOffset", 0) :][: view["byteLength"]]

    def floats(self, index):
        accessor = self["accessors"][index]
        width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}[accessor["type"]]
        data = self.view(accessor["bufferView"])[accessor.get("byteOffset", 0) :]
        return np.frombuffer(data, "<f4", accessor["count"] * width).reshape(-1, width)

    def attribute(self, primitive, name):
        return self.floats(primitive["attributes"][name])

    def png(self, info):
        return self.view(self["images"][self["textures"][info["index"]]["source"]]["bufferView"])

    def texels(self, info):
        """A texture's bytes, bottom row first."""
        return png_texels(self.png(info))
