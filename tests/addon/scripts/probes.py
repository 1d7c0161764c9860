"""Materials whose right answers are known. There are few, as each costs a compilation."""

from shadeloom import *


@material
def paint(
    sh, s: Surface, color: Color = (0.5, 0.5, 0.5), metallic: Float = 0.0, slope: Float = 0.0
) -> PBR:
    """One colour, but for a black strip that makes it need a texture; and a slope along X."""
    base_color = select(s.uv.y > 0.9, Color(0), color)
    return PBR(base_color=base_color, metallic=metallic, height=slope * s.position.x)


@material
def glow(sh, s: Surface, generated: Float = 1.0, uv: Float = 0.0, position: Float = 0.0) -> PBR:
    """Emits coordinates, which a render then shows without noise."""
    mixed = (
        s.generated * generated + Vec3(s.uv.x, s.uv.y, 0) * uv + (s.position / 4 + 0.5) * position
    )
    return PBR(base_color=Color(0), specular=0.0, emission=Color(mixed))


@material
def world(sh, s: Surface) -> PBR:
    return PBR(base_color=Color(s.world_position / 16 + 0.5))


@material
def everything(sh, s: Surface, vary: Float = 1.0, brushed: Float = 1.0) -> PBR:
    sh.x = 0.5 + (s.uv.x - 0.5) * vary
    return PBR(
        base_color=Color(sh.x),
        alpha=sh.x,
        roughness=sh.x,
        occlusion=sh.x,
        emission=Color(sh.x * 8),
        ior=1.3,
        specular=sh.x,
        specular_color=Color(sh.x),
        clearcoat=sh.x,
        clearcoat_roughness=sh.x,
        sheen_color=Color(sh.x),
        sheen_roughness=sh.x,
        transmission=sh.x,
        thickness=sh.x * 4,
        attenuation_color=Color(0.5, 0.25, 1.0),
        attenuation_distance=2.0,
        anisotropy=sh.x * brushed,
        anisotropy_direction=Vec2(0, 1),
    )
