"""Pushes points along their normals by fractal noise."""

from shadeloom import *


@kernel
def displace(
    sh: Shader,
    position: Buffer[Vec3],
    normal: Buffer[Vec3],
    influence: Buffer[Float],
    new_position: Output[Vec3],
    strength: Float = param(0.3, min=-100, max=100, description="From the lowest to the highest"),
    scale: Float = param(2.0, min=0.001, max=1000, description="Higher gives smaller bumps"),
    detail: Float = param(3.0, min=0, max=15, description="The number of finer layers"),
    roughness: Float = param(0.5, min=0, max=1, description="How strong the finer layers are"),
    speed: Float = param(0.0, min=0, max=100, description="How fast the bumps change with time"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
    time: Float = param(0.0, description="In seconds. A scene gives its own"),
) -> None:
    sh.i = thread_index()
    # Time runs along a fourth axis, so the bumps change in place and do not slide.
    sh.p = Vec4(position[sh.i] * scale, Float(seed) * 7.3 + time * speed)
    sh.height = noise(sh.p, detail=detail, roughness=roughness) - 0.5
    new_position[sh.i] = position[sh.i] + normal[sh.i] * (sh.height * strength * influence[sh.i])
