from dataclasses import replace

import numpy as np
import pytest
from live_materials import EVERYTHING, HOSTILE, photo, subject_of


@pytest.fixture(scope="session")
def everything():
    """On two cubes with colours of their own, which are moved, turned, stretched and mirrored."""
    subject = subject_of(EVERYTHING, "cube", HOSTILE, photo=photo())
    (cube,), paint = subject.scene.instances, np.random.default_rng(1).random((24, 3), np.float32)
    mesh = replace(cube.mesh, attributes={"paint": paint})
    turned = np.array([(0.6, -1.6, 0, 1), (0.8, 1.2, 0, -2), (0, 0, -1, 0.5), (0, 0, 0, 1)])
    other = replace(mesh, generated=mesh.generated[:, ::-1].copy())
    subject.scene.instances = [replace(cube, mesh=mesh), replace(cube, mesh=other, placed=turned)]
    return subject


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    from support.live_three import viewer  # which needs Playwright

    with viewer(tmp_path_factory.mktemp("live")) as found:
        yield found
