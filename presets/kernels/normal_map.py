"""Makes a tangent-space normal map from a height image."""

from typing import Any

from shadeloom import *


@kernel
def normal_map(
    sh: Shader,
    height: Image[Float],
    normals: OutputImage[Vec3],
    depth: Float = param(0.02, min=-1, max=1, description="Black to white, in widths of the image"),
    tiling: Bool = param(True, description="Wrap round at the edges"),
    directx: Bool = param(False, description="Green points down, as Unreal expects"),
) -> None:
    sh.at = thread_position().xy * height.size // normals.size
    # At an edge that does not wrap, the difference is over one pixel and not two.
    sh.low = select(tiling, sh.at - 1, max(sh.at - 1, 0))
    sh.high = select(tiling, sh.at + 1, min(sh.at + 1, height.size - 1))

    def at(x: Any, y: Any) -> Any:
        return height[IVec2(x, y) % height.size]

    # Scharr's weights, which treat all directions nearly alike.
    xs, ys = zip(sh.low, sh.at, sh.high, strict=True)
    sh.rise = sum(
        Vec2(at(xs[2], y) - at(xs[0], y), at(x, ys[2]) - at(x, ys[0])) * weight
        for x, y, weight in zip(xs, ys, (3 / 16, 10 / 16, 3 / 16), strict=True)
    )
    sh.slope = sh.rise / Vec2(sh.high - sh.low) * (depth * Float(height.width))
    sh.normal = normalize(Vec3(-sh.slope.x, select(directx, sh.slope.y, -sh.slope.y), 1))
    normals[thread_position().xy] = sh.normal * 0.5 + 0.5
