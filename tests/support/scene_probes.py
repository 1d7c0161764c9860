"""Materials that show what a bake knows of the scene. They are few, as each costs a compilation."""

from shadeloom import *


@material
def shadow(sh, s: Surface) -> PBR:
    return PBR(occlusion=s.ambient_occlusion(distance=10.0, samples=64))


@material
def clock(sh, s: Surface) -> PBR:
    """The height in the world, the frame and the time; and a colour that fades along X."""
    return PBR(
        occlusion=s.world_position.z / 8,
        roughness=s.frame / 10,
        metallic=s.time,
        base_color=Color(s.position / 4 + 0.5),
        alpha=s.position.x / 4 + 0.5,
    )


@material
def hillside(sh, s: Surface) -> PBR:
    """One slope in the world, along X and Y; and the object's own coordinates as colours."""
    height = s.world_position.x * 0.5 - s.world_position.y * 0.75
    return PBR(height=height, base_color=Color(s.generated), emission=Color(s.position / 4 + 0.5))
