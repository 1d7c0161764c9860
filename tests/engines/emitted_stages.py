"""Drawing what `emit` wrote for a language, from nothing but its .json, as a user would."""

import json
import math
from types import SimpleNamespace

import numpy as np
import OpenEXR
from PIL import Image
from pygltflib import GLTF2
from support.drawing import Draw

from shadeloom.files.srgb import to_linear
from shadeloom.gltf.axes import to_gltf
from shadeloom.preview import Camera, read_model
from shadeloom.preview.camera import HALF_ANGLE

_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_DTYPES = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}


def corners(path, node=0):
    """The matrix of a node, and by attribute a row for each corner. Fronts go anticlockwise."""
    file = GLTF2.load(path)

    def read(number):
        accessor = file.accessors[number]
        start = file.bufferViews[accessor.bufferView].byteOffset + (accessor.byteOffset or 0)
        count = accessor.count * _WIDTHS[accessor.type]
        numbers = np.frombuffer(file.binary_blob(), _DTYPES[accessor.componentType], count, start)
        return numbers.reshape(accessor.count, -1)

    matrix = np.reshape(file.nodes[node].matrix or np.eye(4), (4, 4)).T
    primitive = file.meshes[file.nodes[node].mesh].primitives[0]
    order = read(primitive.indices).ravel()[:: int(np.sign(np.linalg.det(matrix)))]
    held = vars(primitive.attributes).items()
    return matrix, {name: read(number)[order] for name, number in held if number is not None}


def preview_camera(path):
    """The eye, and the matrix into clip space, with depths from 0 to 1."""
    scene, camera = read_model(path), Camera()
    eye, axes = to_gltf(camera.eye(scene.center, scene.radius)[None])[0], to_gltf(camera.axes())
    view, near = np.column_stack([axes, -axes @ eye]), scene.radius
    zoom = 1 / math.tan(HALF_ANGLE)
    return eye, np.array([view[0] * zoom, view[1] * zoom, -view[2] - [0, 0, 0, near], -view[2]])


def pixels(path, is_srgb):
    if path.suffix == ".exr":
        return OpenEXR.File(str(path)).channels()["RGBA"].pixels[::-1]
    found = np.asarray(Image.open(path).convert("RGBA"))[::-1] / 255
    return np.dstack([to_linear(found[..., :3]), found[..., 3]]) if is_srgb else found


def _uniform(entry, changes):
    name, kind = entry["name"], entry["type"]
    value = np.asarray(entry["value"])
    value = value.reshape(2 * [int(kind[-1])]).T if value.size > 4 else value
    scalar = "i32" if kind.startswith(("i", "u", "b")) else "f32"
    layout = SimpleNamespace(scalar=scalar)
    default = changes.get(name, value)
    return SimpleNamespace(name=name, parameter=name, path=(), default=default, layout=layout)


def as_draw(manifest_path, size, node=0, **changes):
    """From where the preview looks. `changes` are values of uniforms, by name."""
    folder, manifest = manifest_path.parent, json.loads(manifest_path.read_text())
    stages, model = manifest["stages"], folder / manifest["model"]
    (matrix, vertices), (eye, to_clip) = corners(model, node), preview_camera(model)
    changes |= {"sl_scene_model": matrix, "sl_scene_eye": eye, "sl_scene_view_projection": to_clip}
    pipeline = SimpleNamespace(
        target=manifest_path.suffixes[-2][1:],
        attributes=[SimpleNamespace(field=each["gltf"]) for each in stages["attributes"]],
        uniforms=[_uniform(each, changes) for each in stages["uniforms"]],
        samplers=[
            SimpleNamespace(
                variables=[(each[key], "") for key in ("name", "state") if key in each],
                parameter=each["name"],
                pixels=pixels(folder / each["file"], each["is_srgb"]),
                filter=each["filter"],
                wrap=each["wrap"],
            )
            for each in stages["samplers"]
        ],
    )
    for stage in ("vertex", "fragment"):
        setattr(pipeline, stage, (folder / stages[stage]["file"]).read_text())
        setattr(pipeline, f"{stage}_entry", stages[stage]["entry"])
    return Draw(pipeline, (size, size), vertices=vertices)
