"""Models to ship, and what they show once they are read back."""

import io

import numpy as np
from PIL import Image
from support.models import Builder

from shadeloom.gltf.document import Document
from shadeloom.gltf.save import image_data, save
from shadeloom.gltf.scene import read_scene
from shadeloom.gltf.shipping.options import Shipping
from shadeloom.gltf.shipping.ship import ship


def shipped(b, folder, profile="web", name="out.glb", **options):
    """Writes in.gltf and the output. Gives that as it is read back, and what was said."""
    result = ship(
        Document.load(b.save(folder / "in.gltf")), Shipping(profile, **options), folder / name
    )
    save(result.document, folder / name)
    return Document.load(folder / name), result


def dome(b, side=12, uv_scale=1, **more):
    """A curved sheet over the unit square, which faces +Z. It is not symmetric."""
    y, x = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1)
    zero, one = 0 * x, 1 + 0 * x
    normals = np.column_stack([-0.6 * x, -0.4 * y, one])
    tangents = np.column_stack([one, zero, 0.6 * x]) / np.hypot(1, 0.6 * x)[:, None]
    columns = {
        "POSITION": np.column_stack([x, y, 0.3 * x**2 + 0.2 * y**2]),
        "NORMAL": normals / np.linalg.norm(normals, axis=1, keepdims=True),
        "TANGENT": np.column_stack([tangents, one]),
        "TEXCOORD_0": np.column_stack([x, 1 - y]) * uv_scale,
    }
    first = (np.arange(side - 1) + side * np.arange(side - 1)[:, None]).reshape(-1, 1)
    corners = first + np.array([0, 1, side, side, 1, side + 1])
    attributes = {key: b.accessor(rows.astype("f4")) for key, rows in columns.items()}
    return {"attributes": attributes, "indices": b.accessor(corners.astype("u2").ravel()), **more}


def place(b, mesh, **node):
    b.root["scenes"][0]["nodes"].append(index := b.add("nodes", mesh=mesh, **node))
    return index


def clouds(seed, size=256, grain=0.0):
    """Smooth RGB noise, with so much of a finer kind."""
    random = np.random.default_rng(seed)
    coarse = Image.fromarray(random.integers(40, 215, (12, 12, 3), np.uint8))
    smooth = np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC))
    return (smooth + random.normal(0, grain, (size, size, 1))).clip(0, 255).astype(np.uint8)


def texture(b, pixels, name="picture", kind="png", **sampler):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **({"quality": 30} if kind == "jpeg" else {}))
    image = b.add("images", name=name, bufferView=b.view(file.getvalue()), mimeType=f"image/{kind}")
    return {"index": b.add("textures", source=image, sampler=b.add("samplers", **sampler))}


def painted(b, info, **more):
    pbr = {"baseColorTexture": info, "metallicFactor": 0}
    return b.add("materials", pbrMetallicRoughness=pbr, **more)


def one_picture(pixels, **sampler):
    b = Builder()
    b.show(dome(b, material=painted(b, texture(b, pixels, **sampler))))
    return b


def images(document):
    """By name, opened by Pillow."""
    return {
        each["name"]: Image.open(io.BytesIO(image_data(document, each)))
        for each in document.all("images")
    }


def triangles(path):
    """In the world, as (triangles, 3, 3), each turning about its front."""
    found = []
    for each in read_scene(path):
        corners = each.mesh.triangles[:, :: int(np.sign(np.linalg.det(each.matrix)))]
        found.append((each.mesh.positions @ each.matrix[:3, :3].T + each.matrix[:3, 3])[corners])
    return np.vstack(found)


def assert_same_surface(first, second, tolerance):
    """Each triangle has a twin at its place that faces the same way."""
    old, new = triangles(first), triangles(second)
    assert len(old) == len(new)
    centres = [each.mean(axis=1) for each in (old, new)]
    twins = new[((centres[1] ** 2).sum(axis=1) / 2 - centres[0] @ centres[1].T).argmin(axis=1)]
    assert np.linalg.norm(twins.mean(axis=1) - centres[0], axis=1).max() < tolerance
    fronts = [np.cross(x[:, 1] - x[:, 0], x[:, 2] - x[:, 0]) for x in (old, twins)]
    lengths = np.linalg.norm(fronts, axis=2)
    assert ((fronts[0] * fronts[1]).sum(axis=1) > 0.9 * lengths.prod(axis=0)).all()
    assert lengths[1].min() > 0


def turned(angle):
    return [0, 0, float(np.sin(angle / 2)), float(np.cos(angle / 2))]


def untidy():
    """Each kind of node that merging, instancing or quantising could get wrong, before a camera."""
    b = Builder()
    tilt = np.dstack([clouds(1, 128)[..., :2] // 2 + 64, np.full((128, 128), 240, np.uint8)])
    transform = {"KHR_texture_transform": {"scale": [2, 0.5], "rotation": 0.3}}
    color = texture(b, clouds(0, 128)) | {"extensions": transform}
    bumpy = painted(b, color, name="Bumpy", normalTexture=texture(b, tilt, "tilt"))
    flat = b.add("materials", name="Flat", pbrMetallicRoughness={"metallicFactor": 0})
    b.show(dome(b, material=bumpy), name="copy", translation=[-3, -3, 0])
    for k in range(1, 6):
        place(b, 0, translation=[k - 3, -3, 0], rotation=turned(k / 9), scale=[0.8, 1, k / 3])
        place(b, 0, translation=[k - 2, -2, 0], scale=[-0.9, 0.9, 1])
    b.show(dome(b, 9, -3, material=bumpy), translation=[-1, -1, 0])
    other = b.add("meshes", primitives=[dome(b, 8, material=bumpy)])
    for mesh, name, x in ((0, "Sheared copy", -2.6), (other, "Sheared", 0.5)):
        child = b.add("nodes", name=name, mesh=mesh, rotation=turned(0.5))
        parent = b.add("nodes", children=[child], scale=[1, 0.6, 1], translation=[x, -1, 0])
        b.root["scenes"][0]["nodes"].append(parent)
    # With no normal map, since three.js turns a mirrored node's bitangents the wrong way.
    b.show(dome(b, 7, material=flat), translation=[3, -1, 0], scale=[-1, 0.8, 2])
    b.show(dome(b, 4, material=flat), translation=[2, 0, 0], scale=[0.7] * 3)

    parts = [b.add("meshes", primitives=[dome(b, side, material=flat)]) for side in (5, 6)]
    blades = [b.add("nodes", mesh=mesh, translation=[-k, 0, 0]) for k, mesh in enumerate(parts)]
    rotor = b.add("nodes", name="Rotor", children=blades, translation=[-2, 1.5, 0])
    bulge = np.zeros((144, 3), "f4")
    bulge[72:, 1] = np.linspace(0, 0.8, 72)
    morph = b.show(
        dome(b, material=flat, targets=[{"POSITION": b.accessor(bulge)}]), translation=[0, 1, 0]
    )
    skinned = dome(b, material=bumpy)
    share = np.linspace(0, 1, 144, dtype="f4")[:, None] * 0.98 + 0.01
    skinned["attributes"]["WEIGHTS_0"] = b.accessor(
        np.hstack([1 - share, share, 0 * share, 0 * share])
    )
    skinned["attributes"]["JOINTS_0"] = b.accessor(np.tile(np.array([0, 1, 0, 0], "u1"), (144, 1)))
    tip = b.add("nodes", name="Tip")
    hip = b.add("nodes", name="Hip", translation=[1.7, 1, 0], children=[tip])
    b.show(skinned, skin=b.add("skins", joints=[hip, tip]))
    times = b.accessor(np.array([0, 1], "f4"))
    keys = {
        (rotor, "rotation"): [turned(0), turned(2)],
        (morph, "weights"): [0, 1],
        (tip, "translation"): [[0, 0, 0], [0.3, 0.9, 0]],
    }
    b.add(
        "animations",
        samplers=[{"input": times, "output": b.accessor(np.array(x, "f4"))} for x in keys.values()],
        channels=[
            {"sampler": k, "target": {"node": n, "path": p}} for k, (n, p) in enumerate(keys)
        ],
    )
    lens = {"xmag": 3.3, "ymag": 3.3, "znear": 0.1, "zfar": 20}
    camera = b.add(
        "nodes",
        camera=b.add("cameras", type="orthographic", orthographic=lens),
        translation=[0, 0, 9],
    )
    b.root["scenes"][0]["nodes"] += [rotor, hip, camera]
    b.root |= {"extensionsUsed": list(transform), "scene": 0}
    return b
