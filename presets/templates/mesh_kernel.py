"""Ripples a mesh. Press Run to apply it to the selection."""

from shadeloom import *


@kernel
def ripple(
    sh: Shader,
    # Buffers are bound by their names: these read and write the points' positions.
    position: Buffer[Vec3],
    new_position: Output[Vec3],
    height: Float = param(0.1, min=-10, max=10, description="Of a wave"),
    frequency: Float = param(8.0, min=0, max=100, description="Higher gives narrower waves"),
) -> None:
    sh.p = position[thread_index()]
    new_position[thread_index()] = sh.p + Vec3(0, 0, height * sin(length(sh.p.xy) * frequency))
