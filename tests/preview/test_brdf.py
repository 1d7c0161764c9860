"""The BRDF against the formulas of glTF 2.0's Appendix B and of its material extensions."""

import numpy as np
import pytest
from support.host_cuda import cuda_backend

from shadeloom import *
from shadeloom.bake.maps import DEFAULTS
from shadeloom.edsl.lib.brdf import OPTIONAL_LOBES, lobes_of, reflected
from shadeloom.preview.albedos import albedo_table, conserved
from shadeloom.preview.shading import pbr_neutral
from shadeloom.preview.studio import Environment, lit_by_environment

UP = np.array([0.0, 0, 1])


@kernel
def shine(
    sh,
    materials: Buffer[PBR],
    views: Buffer[Vec3],
    lights: Buffer[Vec3],
    albedos: Image[Vec3],
    conserve: Bool,
    out: Output[Color],
    features: frozenset = OPTIONAL_LOBES,
):
    case = thread_index() % materials.count
    sh.lobes = lobes_of(materials[case], Mat3(), views[case], features)
    sh.lobes = select(conserve, conserved(sh.lobes, albedos, features), sh.lobes)
    out[thread_index()] = reflected(sh.lobes, lights[thread_index()], features)


def shone(materials, views, lights, conserve=False, **more):
    table = albedo_table("wgpu")
    arrays = {"materials": materials, "views": views, "lights": lights, "albedos": table}
    return shine.run(**arrays, conserve=conserve, out=len(lights), **more)


def many(count, **channels):
    values = {"height": 0.0, **DEFAULTS}
    shapes = {name: (count, *np.shape(value)) for name, value in values.items()}
    return {
        name: np.broadcast_to(channels.get(name, values[name]), shapes[name]) for name in values
    }


def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def inner(a, b):
    return (a * b).sum(axis=-1, keepdims=True)


def lerp(a, b, t):
    return a + (b - a) * t


def specular_brdf(alpha, n, v, light):
    a2, nh, nv, nl = alpha**2, inner(n, unit(v + light)), inner(n, v), inner(n, light)
    distribution = a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2)
    hidden = nv * np.sqrt(a2 + (1 - a2) * nl**2) + nl * np.sqrt(a2 + (1 - a2) * nv**2)
    return distribution * 0.5 / hidden


def anisotropic_brdf(at, ab, t, n, v, light):
    b, h = np.cross(n, t), unit(v + light)
    f = np.hstack([ab * inner(t, h), at * inner(b, h), at * ab * inner(n, h)])
    distribution = at * ab * (at * ab / inner(f, f)) ** 2 / np.pi
    of_v, of_l = (np.hstack([at * inner(t, x), ab * inner(b, x), inner(n, x)]) for x in (v, light))
    hidden = inner(n, light) * inner(of_v, of_v) ** 0.5 + inner(n, v) * inner(of_l, of_l) ** 0.5
    return distribution * 0.5 / hidden


def sheen_brdf(alpha, n, v, light):
    def fit(x):
        rough = np.array([21.5473, 3.82987, 0.19823, -1.97760, -4.32054])
        smooth = np.array([25.3245, 3.32435, 0.16801, -1.27393, -4.85967])
        a, b, c, d, e = lerp(rough, smooth, (1 - alpha) ** 2).T[..., None]
        return a / (1 + b * x**c) + d * x + e

    def shadowing(x):
        return np.exp(np.where(x < 0.5, fit(x), 2 * fit(0.5) - fit(1 - x)))

    nh, nv, nl = inner(n, unit(v + light)), inner(n, v), inner(n, light)
    distribution = (2 + 1 / alpha) * (1 - nh**2) ** (0.5 / alpha) / (2 * np.pi)
    return distribution / ((1 + shadowing(nv) + shadowing(nl)) * 4 * nv * nl)


def specification(channels, v, light, features):
    """The BRDF times the cosine, with the sheen added and not yet layered."""
    m = {name: values.reshape(len(v), -1) for name, values in channels.items()}
    n, coat_normal, alpha = m["normal"], m["clearcoat_normal"], m["roughness"] ** 2
    specular = specular_brdf(alpha, n, v, light)
    if "anisotropy" in features:
        t = np.pad(m["anisotropy_direction"], ((0, 0), (0, 1)))
        t, wider = unit(t - n * inner(n, t)), lerp(alpha, 1, m["anisotropy"] ** 2)
        specular = anisotropic_brdf(wider, alpha, t, n, v, light)
    rise = (1 - inner(v, unit(v + light))) ** 5
    f0 = np.minimum(((1 - m["ior"]) / (1 + m["ior"])) ** 2 * m["specular_color"], 1)
    fresnel = m["specular"] * lerp(f0, 1, rise)
    diffuse = m["base_color"] / np.pi * (1 - fresnel.max(axis=1, keepdims=True))
    metal = specular * lerp(m["base_color"], 1, rise)
    total = lerp(diffuse + fresnel * specular, metal, m["metallic"])
    if "sheen_color" in features:
        total += m["sheen_color"] * sheen_brdf(m["sheen_roughness"] ** 2, n, v, light)
    total *= inner(n, light)
    if "clearcoat" in features:
        coat = specular_brdf(m["clearcoat_roughness"] ** 2, coat_normal, v, light)
        weight = m["clearcoat"] * lerp(0.04, 1, (1 - inner(coat_normal, v)) ** 5)
        total = lerp(total, coat * inner(coat_normal, light), weight)
    return total


@pytest.mark.parametrize(
    ("target", "features"),
    [("wgsl", frozenset()), ("wgsl", OPTIONAL_LOBES), ("cuda", OPTIONAL_LOBES)],
    ids=["core", "extensions", "cuda"],
)
def test_it_equals_the_specification(target, features):
    count, random = 4000, np.random.default_rng(0)
    shares = "metallic specular clearcoat anisotropy".split()
    roughnesses = "roughness clearcoat_roughness sheen_roughness".split()
    materials = many(
        count,
        **{name: random.uniform(-0.2, 1.2, count).clip(0, 1) for name in shares},
        **{name: random.uniform(0.07, 1, count) for name in roughnesses},
        **{f"{name}_color": random.random((count, 3)) for name in ("base", "specular", "sheen")},
        normal=unit(UP + random.uniform(-0.05, 0.05, (count, 3))),
        clearcoat_normal=unit(UP + random.uniform(-0.05, 0.05, (count, 3))),
        anisotropy_direction=unit(random.normal(size=(count, 2))),
        ior=random.uniform(1, 2.5, count),
    )
    views, lights = unit(random.uniform((-1, -1, 0.15), 1, (2, count, 3)))
    lights[::2] = unit(views * (-1, -1, 1) + random.uniform(-0.02, 0.02, (count, 3)))[::2]
    backend = cuda_backend() if target == "cuda" else "wgpu"
    found = shone(materials, views, lights, features=features, backend=backend)
    wanted = specification(materials, views, lights, features)
    np.testing.assert_allclose(found, wanted, rtol=2e-4, atol=1e-6)
    assert not shone(materials, views, -lights, features=features, backend=backend).any()


def white_materials():
    """Every mixture of lobes, seen from head-on to a glance."""
    axes = {
        "cosine": (0.05, 0.2, 0.5, 1),
        "roughness": (0.3, 0.6, 1),
        "metallic": (0, 0.5, 1),
        "layer": range(5),
    }
    cosine, roughness, metallic, layer = (x.ravel() for x in np.meshgrid(*axes.values()))
    materials = many(
        len(cosine),
        base_color=1.0,
        roughness=roughness,
        metallic=metallic,
        anisotropy=0.8 * (layer == 1),
        sheen_color=np.isin(layer, (2, 4))[:, None] * 1.0,
        sheen_roughness=roughness,
        clearcoat=np.isin(layer, (3, 4)) * 1.0,
        clearcoat_roughness=0.3,
    )
    sine = np.sqrt(1 - cosine**2)
    return materials, np.column_stack([0.6 * sine, 0.8 * sine, cosine])


def albedo_by_quadrature(materials, views, conserve):
    """Over half vectors, which crowd round the normal as the highlight does."""
    share, turn = (x.reshape(-1, 1, 1) for x in np.meshgrid(*[(np.arange(96) + 0.5) / 96] * 2))
    tilt, turn = np.pi / 2 * share**2, 2 * np.pi * turn
    half = np.dstack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])
    cosine = inner(half, views)
    area = 4 * cosine.clip(0) * np.sin(tilt) * np.pi * share * 2 * np.pi
    lights = 2 * cosine * half - views
    radiance = shone(materials, views, lights.reshape(-1, 3), conserve).reshape(lights.shape)
    return (radiance * area).mean(axis=0).max(axis=1)


def test_a_white_furnace_gains_no_energy():
    materials, views = white_materials()
    albedo = albedo_by_quadrature(materials, views, conserve=True)
    assert albedo.max() < 1.005
    is_plain = (materials["metallic"] == 0) & (materials["sheen_color"][:, 0] == 0)
    assert albedo[is_plain & (materials["anisotropy"] == 0)].min() > 0.85
    assert albedo_by_quadrature(materials, views, conserve=False).max() > 1.2


def test_conserving_leaves_alone_what_gains_nothing():
    views = unit(np.random.default_rng(0).uniform((-1, -1, 0.3), 1, (100, 3)))
    grey = many(100, base_color=(0.6, 0.5, 0.1), roughness=np.linspace(0.1, 1, 100))
    kept, plain = (shone(grey, views, views[::-1], conserve) for conserve in (True, False))
    np.testing.assert_array_equal(kept, plain)


def test_sampling_the_environment_finds_the_same_albedo():
    @kernel
    def furnace(sh, materials: Buffer[PBR], views: Buffer[Vec3], out: Output[Color]):
        case, even = thread_index() % views.count, Environment(Mat3(), 0, 1)
        sh.lobes = lobes_of(materials[case], Mat3(), views[case], OPTIONAL_LOBES)
        sample = thread_index() // views.count
        out[thread_index()] = lit_by_environment(sh.lobes, even, Vec4(1), sample, OPTIONAL_LOBES)

    materials, views = white_materials()
    samples = furnace.run(materials=materials, views=views, out=512 * len(views))
    found = samples.reshape(512, -1, 3).mean(axis=(0, 2))
    np.testing.assert_allclose(found, albedo_by_quadrature(materials, views, False), rtol=0.02)


def test_tone_mapping_keeps_base_colours_and_never_clips():
    @kernel
    def mapped(sh, light: Buffer[Color], out: Output[Color]):
        out[thread_index()] = pbr_neutral(light[thread_index()])

    base = np.random.default_rng(0).uniform(0.04, 0.76, (100, 3))
    np.testing.assert_allclose(mapped.run(light=base + 0.04), base, atol=1e-6)
    greys = mapped.run(light=np.geomspace([1e-3] * 3, 100, 200))[:, 0]
    assert (np.diff(greys) > 0).all() and 0.999 < greys[-1] < 1
    # A peak of 2 becomes 1 - 0.24^2 / 1.48, and is mixed with white by 1 - 1 / (1 + 0.15 * 1.0389).
    np.testing.assert_allclose(mapped.run(light=[(2, 0, 0)]), [(0.96108, 0.12958, 0.12958)], 1e-4)
