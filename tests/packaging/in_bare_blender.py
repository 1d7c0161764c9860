"""Install a zip into a Python that has only bpy, bake with it, and write down what happened."""

import importlib.util
import json
import sys
from pathlib import Path

import bpy
import numpy as np

archive, script, result = sys.argv[1:]
addon_utils = importlib.import_module("addon_utils")
facts = {"before": [name for name in ("wgpu", "shadeloom") if importlib.util.find_spec(name)]}
bpy.ops.extensions.package_install_files(
    filepath=archive, repo="user_default", enable_on_install=True
)
facts["enabled"] = "bl_ext.user_default.shadeloom" in bpy.context.preferences.addons

facts["outcomes"] = []
for material in ("rusty_paint", script):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_plane_add()
    facts["outcomes"] += bpy.ops.shadeloom.bake(material=material, size=16)
nodes = bpy.context.object.active_material.node_tree.nodes
images = {node.image for node in nodes if node.type == "TEX_IMAGE"}
(color,) = (image for image in images if image.colorspace_settings.name == "sRGB")
facts["texel"] = np.round(np.reshape(color.pixels, (16, 16, 4))[8, 8] * 255).tolist()

folder = Path(result).with_name("maps")
facts["outcomes"] += bpy.ops.shadeloom.export_maps(
    directory=str(folder), material=script, format="webp", size=16
)
facts["webp"] = next(folder.glob("*_orm.webp")).read_bytes()[8:16].decode()
model = folder.with_name("web.glb")
facts["outcomes"] += bpy.ops.shadeloom.export_gltf(
    filepath=str(model), material=script, size=16, profile="web"
)
facts["compressed"] = b"EXT_meshopt_compression" in model.read_bytes()
facts["imported"] = [importlib.import_module(name).__name__ for name in ("xatlas", "cachetools")]

addon_utils._extensions_warnings_get._is_first = True  # or it answers from before the bakes
facts["policy"] = addon_utils._extensions_warnings_get()
facts["aliased"] = "shadeloom" in sys.modules
Path(result).write_text(json.dumps(facts), encoding="utf-8")
