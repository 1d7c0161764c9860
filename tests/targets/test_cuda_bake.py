"""The same passes give the same maps on CUDA as on wgpu."""

import numpy as np
import pytest

from shadeloom import *
from shadeloom.bake import shapes
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.loading.resolve import load_material


@material
def masked(sh, s):
    return PBR(
        base_color=Color(smoothstep(0, 15, s.curvature), s.thickness(3) / 3, 0.5),
        occlusion=s.ambient_occlusion(0.5, inside=True),
        normal=s.to_tangent(s.bevel_normal(0.1)),
    )


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("shape", "name", "samples"),
    [("sphere", "rusty_paint", 4), ("plane", "rusty_paint", 1), ("cube", None, 1)],
)
def test_maps_are_within_a_byte_of_wgpus(shape, name, samples):
    part = Part(getattr(shapes, shape)(), load_material(name) if name else masked)
    ours, theirs = (
        bake([part], Settings(256, 256, samples, backend=backend)) for backend in ("cuda", "wgpu")
    )
    assert ours.adapter != theirs.adapter and ours.images.keys() == theirs.images.keys()
    assert ours.images["base_color"][..., 0].std() > 5
    for key, image in ours.images.items():
        is_close = (np.abs(image.astype(int) - theirs.images[key]) <= 1).all(axis=-1)
        assert is_close.mean() >= 0.999, key
