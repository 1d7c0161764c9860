"""Small materials that read all that a live shader can."""

import numpy as np
from support.colors import from_srgb

from shadeloom.engines.folder import write_shader
from shadeloom.engines.live import make_live
from shadeloom.engines.subject import on_model
from shadeloom.files.ownership import Origin
from shadeloom.loading.resolve import load_text

HOSTILE = '</script><img src=x onerror="document.title=1">`${x}` */ {{model}} \\ "&\n\x07é'
GRADIENTS = """
@material
def gradients(sh, s: Surface, photo: Image) -> PBR:
    seen = photo.sample(s.position.xz * 0.5 + 0.5, wrap="clamp").x
    return PBR(base_color=Color(s.position.x * 0.5 + 0.5, s.uv.y, seen), unlit=1)
"""
EVERYTHING = f"""
@material
def everything(
    sh,
    s: Surface,
    photo: Image,
    light: Color = param((0.9, 0.5, 0.1), description={HOSTILE!r}),
    distance: Float = param(0.5, min=0, max=1),
    rings: Int = param(3, min=1, max=9),
    position: Vec2 = Vec2(0.1, 0.2),
    color: Bool = True,
) -> PBR:
    sh.edges = saturate(s.curvature_at(0.3) / 3)
    sh.wave = 0.5 + 0.5 * sin(s.position.z * Float(rings >> 1) + s.time + s.frame / 12)
    return PBR(
        base_color=light * photo.sample(s.uv * 2 + position, wrap="mirror").rgb,
        roughness=sh.edges * distance + 0.1,
        metallic=sh.wave,
        emission=Color(s.world_position * 0.1 + 0.5) * Float(color),
        specular_color=Color(s.generated),
        sheen_color=Color(s.attribute("paint", Vec3, (0.5, 0.5, 0.5))),
        clearcoat=s.normal.y * 0.4 + 0.5,
        clearcoat_normal=s.to_tangent(s.bevel_normal(0.3)),
        occlusion=s.world_normal.z * 0.4 + 0.5,
        anisotropy=0.5,
        ior=1.4,
        height=0.1 * sh.wave * s.position.x,
    )
"""


def photo():
    """As an 8-bit sRGB file gives it."""
    levels = np.random.default_rng(0).integers(0, 256, (4, 6, 4)) / 255
    levels[..., :3] = from_srgb(levels[..., :3])
    return levels.astype(np.float32)


def subject_of(code, model="ball", name=None, **values):
    shader = load_text(f"from shadeloom import *\n{code}", "live.py")
    return on_model(shader.renamed(name) if name else shader, values, model)[0]


def exported(subject, target, folder, mask_size=32):
    """The engine's main file."""
    return write_shader(make_live(subject, mask_size), target, folder, Origin("test"))[0]
