"""For the gallery: materials that show what the kernel presets compute."""

from __future__ import annotations

from typing import Any

import numpy as np

from shadeloom import (
    PBR,
    Shader,
    Surface,
    computed,
    load_kernel,
    load_material,
    material,
    mix,
    noise,
    smoothstep,
)


def _raindrops() -> Any:
    """On the ball, from a shower that is heaviest on its top."""
    drops = np.random.default_rng(2).normal((0.1, -0.2, 0.9), (0.55, 0.55, 0.5), (1100, 3))
    return drops / np.linalg.norm(drops, axis=1, keepdims=True)


_DROPS, _DENSITY = _raindrops(), load_kernel("point_density")
_SANDSTONE = load_material("sandstone")


@material
def rained_on(sh: Shader, s: Surface) -> PBR:
    density = computed(_DENSITY, points=_DROPS, radius=0.07)
    sh.ragged = density.sample(s.world_position, "cubic") * (0.4 + 1.2 * noise(s.position * 30))
    sh.dry = _SANDSTONE(s)
    sh.wet = sh.dry.replace(base_color=sh.dry.base_color * 0.3, roughness=0.12)
    result: PBR = mix(sh.dry, sh.wet, smoothstep(0.15, 0.45, sh.ragged))
    return result


# By preset: the material, and a sentence on what its picture shows.
SHOWN: dict[str, tuple[Any, str]] = {
    "point_density": (
        rained_on,
        "Here 1,100 points wet `sandstone`. See [Point density](kernels.md#point-density).",
    ),
}
