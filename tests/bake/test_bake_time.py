"""`Surface.time` and `Surface.frame`."""

import numpy as np
import pytest
from bake_meshes import baked

from shadeloom import *
from shadeloom.bake import shapes
from shadeloom.bake.job import Settings
from shadeloom.runtime.device import get_device


@material
def clock(sh, s):
    return PBR(roughness=s.time / 10, metallic=s.frame / 100)


def test_time_and_frame_change_without_compiling(backend):
    assert baked(shapes.plane(), clock, 8, backend=backend).constants["roughness"] == 0
    compiled = get_device(backend).statistics.pipelines_compiled
    constants = baked(shapes.plane(), clock, 8, backend=backend, time=2.5, frame=60).constants
    assert (constants["roughness"], constants["metallic"]) == (0.25, 0.6)
    assert get_device(backend).statistics.pipelines_compiled == compiled
    with pytest.raises(ShadeloomError, match="time must be a finite number"):
        Settings(time=float("inf"))


@pytest.mark.bpy
def test_they_are_sockets_in_osl():
    from support import cycles

    def build(tree, inputs):
        node = cycles.script_node(tree, clock.program("osl").source)
        tree.links.new(inputs["time"], node.inputs["surface_time"])
        node.inputs["surface_frame"].default_value = 60
        return node.outputs["Roughness"], node.outputs["Metallic"]

    roughness, metallic = cycles.evaluate(build, {"time": np.float32([0, 2.5])}, osl=True)
    np.testing.assert_allclose(np.ravel([roughness, metallic]), [0, 0.25, 0.6, 0.6], atol=1e-6)
