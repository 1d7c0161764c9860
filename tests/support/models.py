"""Small glTF files and maps made by hand, and a reader that shares no code with the product."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

from shadeloom import PBR, Surface, material
from shadeloom.bake.maps import DEFAULTS, MAPS, Maps
from shadeloom.bake.result import BakedSet, BakeResult
from shadeloom.gltf.bake import BakedModel
from shadeloom.gltf.read import ModelReader, open_model
from shadeloom.gltf.write import Dressed
from shadeloom.plan.options import PlanOptions
from shadeloom.plan.planner import make_plan

TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
KINDS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
QUAD = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)], "f4")
QUAD_UV = np.array([(0, 1), (1, 1), (0, 0), (1, 0)], "f4")
QUAD_NORMALS = np.tile(np.array((0, 0, 1), "f4"), (4, 1))


class Builder:
    def __init__(self):
        self.root = {"asset": {"version": "2.0"}}
        self.blob = b""

    def add(self, collection, **item):
        self.root.setdefault(collection, []).append(item)
        return len(self.root[collection]) - 1

    def view(self, data, **more):
        offset = len(self.blob)
        self.blob += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **more)

    def accessor(self, values, **more):
        rows = values.reshape(len(values), -1)
        if "bufferView" not in more:
            more["bufferView"] = self.view(rows.tobytes())
        return self.add(
            "accessors",
            componentType=next(k for k, name in TYPES.items() if rows.dtype == name),
            type=next(k for k, width in KINDS.items() if width == rows.shape[1]),
            count=len(rows),
            min=rows.min(axis=0).tolist(),
            max=rows.max(axis=0).tolist(),
            **more,
        )

    def quad(self, uv=QUAD_UV, shift=0, **more):
        attributes = {
            "POSITION": self.accessor(QUAD + np.float32(shift)),
            "NORMAL": self.accessor(QUAD_NORMALS),
        }
        if uv is not None:
            attributes["TEXCOORD_0"] = self.accessor(uv.astype("f4"))
        indices = self.accessor(np.array([0, 1, 2, 2, 1, 3], "u2"))
        return {"attributes": attributes, "indices": indices, **more}

    def show(self, *primitives, name="thing", **node):
        mesh = self.add("meshes", name=name, primitives=list(primitives))
        index = self.add("nodes", mesh=mesh, **node)
        self.root.setdefault("scenes", [{"nodes": []}])[0]["nodes"].append(index)
        return index

    def texture(self, seed):
        file = io.BytesIO()
        noise = np.random.default_rng(seed).integers(0, 255, (32, 32, 3), np.uint8)
        Image.fromarray(noise).save(file, "png")
        image = self.add("images", bufferView=self.view(file.getvalue()), mimeType="image/png")
        return {"index": self.add("textures", source=image)}, file.getvalue()

    def json(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.blob).decode()
        return {"buffers": [{"byteLength": len(self.blob), "uri": uri}]} | self.root

    def save(self, path):
        path.write_text(json.dumps(self.json()))
        return path


class Glb:
    def __init__(self, source):
        data = source if isinstance(source, bytes) else source.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.root, self.blob = json.loads(data[20 : 20 + length]), data[28 + length :]

    def view(self, index):
        view = self.root["bufferViews"][index]
        return self.blob[view.get("byteOffset", 0) :][: view["byteLength"]]

    def array(self, index):
        accessor = self.root["accessors"][index]
        dtype, width = np.dtype(TYPES[accessor["componentType"]]), KINDS[accessor["type"]]
        view = accessor["bufferView"]
        stride = self.root["bufferViews"][view].get("byteStride", width * dtype.itemsize)
        shape, offset = (accessor["count"], width), accessor.get("byteOffset", 0)
        return np.ndarray(shape, dtype, self.view(view), offset, (stride, dtype.itemsize))

    def corners(self, primitive, name):
        return self.array(primitive["attributes"][name])[self.array(primitive["indices"])[:, 0]]

    def picture(self, texture):
        """Top row first."""
        image = self.root["images"][self.root["textures"][texture["index"]]["source"]]
        file = Image.open(io.BytesIO(self.view(image["bufferView"])))
        return np.array(file.convert() if file.mode == "P" else file)


def make_maps(size=8, dtype=np.uint8, varying=(), scales=None, height=None, **constants):
    """Maps whose texels are noise, and whose channels are constant unless named in `varying`."""
    random = np.random.default_rng(0)
    shape, top = (size, size, 4), np.iinfo(dtype).max
    images = {name: random.integers(0, top, shape, dtype, endpoint=True) for name in MAPS}
    constants = {k: v for k, v in {**DEFAULTS, **constants}.items() if k not in varying}
    return Maps(images, constants, scales or {}, "none", height=height)


@material
def paint(s: Surface) -> PBR:
    return PBR(roughness=s.uv.x)


def wearing(source, maps, size=256, atlas=False):
    """A model with these maps for each of its sets, without a GPU."""
    reader = ModelReader(open_model(source), (), 0)
    plan = make_plan(reader.scene(paint, {}), PlanOptions((size, size), atlas=atlas), None)
    sets = {s: BakedSet(s, dict.fromkeys(s.tiles, maps), maps.alpha_mode) for s in plan.sets}
    result = BakeResult(plan, plan.warnings, sets)
    return BakedModel(result, Dressed(reader, result), "paint")
