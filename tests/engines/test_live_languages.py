"""What `emit` writes for GLSL, HLSL and Slang, drawn beside the preview."""

import json
from dataclasses import replace

import numpy as np
import pytest
from emitted_stages import as_draw
from live_materials import HOSTILE, exported, subject_of
from support.drawing import GLSL_OR_ALL, draw_all, glslang, thorough

from shadeloom import evaluate_shader, preview
from shadeloom.bake.job import Settings
from shadeloom.engines import model
from shadeloom.engines.subject import on_model
from shadeloom.loading.resolve import load_material
from shadeloom.preview.albedos import albedo_table
from shadeloom.preview.ball import baked_scene
from shadeloom.preview.real_time import fitted_albedos

SIZE = 48
STRIPED = """
@material
def striped(sh, s: Surface, photo: Image, tint: Color = (0.8, 0.3, 0.1)) -> PBR:
    sh.band = smoothstep(-0.5, 0.5, s.position.z + 0.5 * s.position.x)
    return PBR(
        base_color=mix(tint, photo.sample(s.uv).rgb, s.generated.y) * s.curvature_at(0.3),
        metallic=sh.band,
        roughness=0.7 - 0.3 * sh.band,
        clearcoat=0.5,
        clearcoat_roughness=0.3,
        sheen_color=Color(0.1),
        sheen_roughness=0.5,
        height=0.03 * sin(5 * s.position.x + 3 * s.position.z),
    )
"""
PHOTO = np.float32([[(0.1, 0.2, 2.0, 1)], [(0.9, 0.9, 0.1, 1)]])  # which only an EXR file holds
SUN = preview.Light(2.0, (1, 0.8, 0.6), direction=(0.3, 0.8, -0.5))


@pytest.mark.parametrize("target", GLSL_OR_ALL)
def test_a_sphere_is_lit_as_in_the_preview(target, tmp_path):
    """It casts no shadow on itself, which the stages would lack."""
    subject = subject_of(STRIPED, "sphere", HOSTILE, photo=PHOTO)
    exported(subject, target, tmp_path)
    (manifest,) = tmp_path.glob(f"*.{target}.json")
    assert json.loads(manifest.read_text())["material"] == HOSTILE
    sun = {
        "lamp_count": 1,
        "lamps_0_intensity": (2, 1.6, 1.2),
        "lamps_0_direction": (0.3, -0.5, -0.8),
    }
    (drawn,) = draw_all([as_draw(manifest, SIZE, **{f"sl_scene_{k}": x for k, x in sun.items()})])
    lighting = preview.Lighting(lights=(SUN,))
    part = model.model_object(subject, model.submeshes_of(subject)[0], None).part
    scene = baked_scene(
        replace(part, mesh=replace(part.mesh, bake_uv=part.mesh.uv)), Settings(128, 128), None
    )
    wanted = preview.render(scene, SIZE, lighting=lighting, samples=4)
    is_inside = wanted.pixels[..., 3] == 255
    gaps = np.abs(drawn * 255 - wanted.pixels)[is_inside]
    print(f"{target}: {gaps[:, :3].mean():.2f} levels from the preview")
    assert is_inside.mean() > 0.6 and not gaps[:, 3].any()
    assert gaps[:, :3].mean() < 3 and wanted.pixels[is_inside, :3].std() > 30


def test_the_fitted_albedos_are_near_the_previews():
    roughness, root = (each.ravel() for each in np.mgrid[0:32, 8:32] / 31)
    fitted = evaluate_shader(fitted_albedos, root**2, roughness**2)
    gaps = np.abs(fitted - albedo_table("wgpu")[:, 8:].reshape(-1, 3))
    assert gaps.mean() < 0.02 and gaps.max() < 0.15


@thorough
@pytest.mark.parametrize("target", ["glsl", "hlsl", "slang"])
def test_a_compiler_takes_every_file(everything, target, tmp_path):
    from shadeloom.runtime import slang

    exported(everything, target, tmp_path)
    manifest = json.loads(next(tmp_path.glob(f"*.{target}.json")).read_text())
    for stage in ("vertex", "fragment"):
        path, entry = (
            tmp_path / manifest["stages"][stage]["file"],
            manifest["stages"][stage]["entry"],
        )
        if target != "slang":
            glslang(path.read_text(), stage, entry if target == "hlsl" else None)
        if target != "glsl":
            assert slang.compile_source(path.read_text(), entry, "spirv", stage)


@thorough
def test_another_slang_file_imports_the_module(tmp_path):
    from shadeloom.runtime import slang

    exported(on_model(load_material("marble"), {})[0], "slang", tmp_path)
    (tmp_path / "user.slang").write_text(
        "import marble;\n"
        "float4 paint(float3 p : POSITION) : SV_Target {\n"
        "    sl_PBR pbr = sl_material(p, p);\n"
        "    return float4(pbr.base_color, sl_scale);\n"
        "}\n"
    )
    assert b"@fragment" in slang.compile_file(tmp_path / "user.slang", "paint", "wgsl", "fragment")
