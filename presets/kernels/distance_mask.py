"""A mask that is 1 near another object's surface, and fades to 0 with distance."""

from shadeloom import *


@kernel
def distance_mask(
    sh: Shader,
    world_position: Buffer[Vec3],
    target: Bvh,
    mask: Output[Float],
    reach: Float = param(0.0, min=0, max=1000, description="The mask is 1 up to this distance"),
    fade: Float = param(0.5, min=0.0001, max=1000, description="It falls to 0 over this distance"),
    invert: Bool = param(False, description="0 near the object, and 1 far from it"),
) -> None:
    sh.i = thread_index()
    # The limit spares the search for points that are far away.
    sh.distance = target.nearest(world_position[sh.i], limit=reach + fade).distance
    sh.far = smoothstep(0, 1, (sh.distance - reach) / fade)
    mask[sh.i] = select(invert, sh.far, 1 - sh.far)
