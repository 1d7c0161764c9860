"""Every material preset, at its defaults and at the ends of its ranges, on every target."""

import functools
import os

import numpy as np
import pytest
from support.differential import Case, run

from shadeloom import Bool, Color, Float, Int, Surface, Vec2, Vec3
from shadeloom.edsl import masks
from shadeloom.edsl.types.surface import Step
from shadeloom.loading.presets import BUILT_IN, list_presets
from shadeloom.loading.resolve import load_material

EVERY = [each.name for each in list_presets(BUILT_IN) if each.kind == "material"]
NAMES = [name for name in EVERY if not load_material(name).reads_kernels]  # which need a mesh
# Compiling OSL takes as long as all the rest, so only `make test-presets` compiles every preset.
ON_TARGET = {
    "wgsl": NAMES,
    "cuda": NAMES,
    "osl": NAMES if os.getenv("EVERY_PRESET") else NAMES[::3],
}
KINDS = {kind.__name__: kind for kind in (Bool, Color, Float, Int)}
SAMPLES = 64  # The first half have the default parameters.
SHARES = ("metallic", "roughness", "occlusion", "clearcoat", "transmission", "anisotropy")
OTHERS = ("height", "emission", "sheen_color", "normal", "anisotropy_direction")


def masks_from_uv(mask, surface, distance, samples):
    return surface.uv.x if mask.name == masks.CURVATURE else surface.uv.y


def settings_of(parameter, random):
    values = np.array([parameter.default] * SAMPLES)
    low, high = (0.5, 2) if parameter.name == "scale" else (parameter.min or 0, parameter.max or 1)
    values[SAMPLES // 2 :] = random.choice([low, high], values[SAMPLES // 2 :].shape)
    return values.astype(int) if values.dtype == bool else values


def case_of(name):
    material, random = load_material(name), np.random.default_rng(0)

    def shade(sh, position, normal, uv, *values):
        masks.supply_masks(masks_from_uv)
        steps = [
            Step(position=step, world_position=step, normal=step)
            for step in (Vec3(1e-3, 0, 0), Vec3(0, 1e-3, 0))
        ]
        places = {"position": position, "normal": normal, "world_normal": normal}
        places["generated"] = position * 0.5 + 0.5
        sh.pbr = material(Surface(uv=uv, **places, step_x=steps[0], step_y=steps[1]), *values)
        return [getattr(sh.pbr, channel) for channel in ("base_color", *SHARES, *OTHERS)]

    normals = random.normal(size=(SAMPLES, 3))
    inputs = (
        random.uniform(-1, 1, (SAMPLES, 3)),
        normals / np.linalg.norm(normals, axis=1, keepdims=True),
        random.choice([-15.0, 0, 1, 15], (SAMPLES, 2)) * (1, 0) + random.random((SAMPLES, 2)),
        *(settings_of(parameter, random) for parameter in material.parameters),
    )
    kinds = (KINDS[parameter.layout.name] for parameter in material.parameters)
    return Case(shade, (Vec3, Vec3, Vec2, *kinds), inputs)


@functools.cache
def results(target):
    names = ON_TARGET[target]
    cases = [case_of(name) for name in names]
    # A software driver compiles many small programs sooner than one large one.
    batches = [[case] for case in cases] if target == "wgsl" else [cases]
    return dict(zip(names, (rows for batch in batches for rows in run(target, batch)), strict=True))


@pytest.mark.parametrize(
    ("name", "target"),
    [(name, "cuda") for name in NAMES]
    + [pytest.param(name, "osl", marks=pytest.mark.bpy) for name in ON_TARGET["osl"]],
)
def test_the_targets_agree(name, target):
    np.testing.assert_allclose(results(target)[name], results("wgsl")[name], atol=2e-3)


@pytest.mark.parametrize("name", NAMES)
def test_values_are_plausible(name):
    rows = results("wgsl")[name]
    color, shares, height = rows[:, :3], rows[:, 3:9], rows[:, 9]
    assert np.isfinite(rows).all()
    assert color.min() >= 0 and shares.min() >= 0 and shares.max() <= 1
    assert np.abs(height).max() < 0.5
    usual = slice(SAMPLES // 2)
    assert color[usual].max() <= 1 and 0.015 < color[usual].mean() < 0.85  # charcoal and snow
    assert np.ptp(color[usual], axis=0).max() > 0.02


@pytest.mark.parametrize("name", EVERY)
def test_controls_are_few_described_and_bounded(name):
    *own, scale, seed = load_material(name).parameters
    assert (scale.name, scale.default, seed.name, seed.default) == ("scale", 1, "seed", 0)
    assert 2 <= len(own) <= 5
    for parameter in own:
        assert parameter.description
        assert parameter.layout.name in ("Color", "Bool") or parameter.min < parameter.max


def test_the_library_is_whole():
    assert len(NAMES) >= 40
