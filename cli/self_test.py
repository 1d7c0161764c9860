"""A small bake with a known result, which takes a backend through every stage."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..bake.job import Settings
from ..edsl.errors import ShadeloomError
from ..gltf.bake import bake_model
from ..language import PBR, Surface, material
from ..runtime.device import AdapterInfo, get_device

SIZE = 16


@material
def ramp(sh: Any, s: Surface) -> PBR:
    return PBR(roughness=s.uv.x, metallic=s.uv.y)


def check_backend(backend: str) -> AdapterInfo:
    """The backend's adapter, if a bake on it comes out right."""
    adapter = get_device(backend).info
    settings = Settings(SIZE, SIZE, samples=1, backend=backend)
    (maps,) = bake_model("plane", ramp, settings=settings).sets.values()
    centres = (np.arange(SIZE) + 0.5) / SIZE * 255
    if np.abs(maps.images["orm"][..., 1:3] - np.dstack(np.meshgrid(centres, centres))).max() > 1:
        raise ShadeloomError(f"a test bake came out wrong on {adapter}: update its driver")
    return adapter
