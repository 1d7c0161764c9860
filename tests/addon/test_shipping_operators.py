"""Profiles through the operators, on scenes that Blender's exporter writes."""

import bpy
import pytest
from support import blender_scenes as scenes
from support.blender_exports import PROBES, export
from support.validator import assert_valid

pytestmark = pytest.mark.usefixtures("addon")


def test_the_uvs_that_a_bake_replaces_go_and_an_artists_lightmap_stays(tmp_path):
    scenes.add("cube").name = "Crate"
    lit = scenes.add("ico_sphere", location=(3, 0, 0))
    lit.name = "Lit"
    lit.data.uv_layers.new(name="Lightmap")
    glb = export(
        tmp_path / "a.glb", "paint", atlas=True, profile="web", keep="Crate; Li*", budget="50kB"
    )
    assert_valid(glb.path)
    sets = {
        node["name"]: sorted(
            x for x in glb["meshes"][node["mesh"]]["primitives"][0]["attributes"] if "TEX" in x
        )
        for node in glb["nodes"]
    }
    assert "TEXCOORD_1" not in sets["Crate"] and "TEXCOORD_2" not in sets["Lit"]
    assert "TEXCOORD_1" in sets["Lit"]
    assert "EXT_meshopt_compression" in glb["extensionsRequired"]


def test_a_budget_that_cannot_be_met_leaves_the_old_file(tmp_path):
    scenes.add("monkey")
    (path := tmp_path / "a.glb").write_bytes(b"earlier")
    with pytest.raises(RuntimeError, match=r"Suzanne \(968 triangles\)"):
        export(path, "paint", budget="5kB")
    assert path.read_bytes() == b"earlier"


def test_a_folder_takes_a_profile_names_and_packs(tmp_path):
    scenes.add("plane")
    bpy.ops.shadeloom.export_maps(
        directory=str(tmp_path),
        material=f"{PROBES}:paint",
        size=16,
        profile="godot",
        names="T_{object}_{short}; gloss={object}_S",
        pack="gloss=smoothness",
    )
    assert {"Plane_paint.tres", "T_Plane_paint_BC.png", "Plane_paint_S.png"} <= {
        x.name for x in tmp_path.iterdir()
    }
