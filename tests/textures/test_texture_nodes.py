"""Every procedural texture node, in every mode, against Cycles."""

import functools
import itertools

import numpy as np
import pytest

pytest.importorskip("bpy")

import bpy
from support import cycles, node_modes, nodes
from support.node_modes import Comparison, Recipe, Values

from shadeloom import Surface

pytestmark = pytest.mark.bpy

PLACE = {
    "Vector": Values(-2, 2, (0, 1, -1, 0.37)),
    "W": Values(-2, 2, (0, 1, -1)),
    "Scale": Values(0.3, 4, (0, 1, -2, 2.5)),
}
FRACTAL = PLACE | {
    "Detail": Values(0, 3, (0, 1, 2, -1, 0.5)),
    "Roughness": Values(0, 0.7, (0, 1, -1, 0.5)),
    "Lacunarity": Values(1, 2.5, (1, 2, 0.5)),
}
VORONOI = FRACTAL | {
    # Before 5.0, 4D sites tie near the main diagonal. In 1D, Cycles has a glitch at -0.
    "W": Values(4, 8, (5, -7, 6.5)),
    "Scale": Values(0.3, 4, (1, -2, 2.5)),
    "Roughness": Values(0, 1, (0, -1, 2, 0.5)),
    "Smoothness": Values(0, 1, (0, 1, 2, -1)),
    "Exponent": Values(0.4, 4, (0.5, 1, 2, 16)),
    "Randomness": Values(0.1, 1, (1, 2)),
}
WAVE = PLACE | {
    "Distortion": Values(-5, 5, (0, 1)),
    "Detail": Values(0, 3, (0, 2, 17)),
    "Detail Scale": Values(0, 2, (0, 1, -1)),
    "Detail Roughness": Values(0, 0.6, (0, 0.5, -0.25)),
    "Phase Offset": Values(-7, 7, (0, 1)),
}
BRICK = PLACE | {
    "Mortar Size": Values(0.02, 0.125, (0, -1, 0.02, 0.1)),
    "Mortar Smooth": Values(0.2, 1, (0, 2, -1)),
    "Bias": Values(-1, 1, (0, 2)),
    "Brick Width": Values(0.1, 2, (0.5, 1)),
    "Row Height": Values(0.1, 1, (0.25, 1)),
}
GABOR = PLACE | {
    "Frequency": Values(0.5, 4, (0, -1, 2)),
    "Anisotropy": Values(0, 1, (0, 1, 2, -1)),
    "Orientation 3D": Values(-1, 1, (1, -1, 0.5)),
}
MAGIC = {
    "Vector": Values(-9, 9, (0, 1, -7)),
    "Scale": Values(0.2, 1, (0, -1, 1)),
    "Distortion": Values(0.2, 1, (0, -1, 1)),
}


def set_properties(properties, node):
    for name, value in properties.items():
        setattr(node, name, value)


def variants(**choices):
    listed = (dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values()))
    return {str(list(each.values())): functools.partial(set_properties, each) for each in listed}


def voronoi_mode_counts(mode):
    has_metric = "F" in mode["feature"] and mode["voronoi_dimensions"] != "1D"
    if mode["feature"] == "N_SPHERE_RADIUS" and mode["normalize"]:
        return False
    return has_metric or mode["distance"] == "EUCLIDEAN"


def misread_lacunarity(label, inputs):
    """Cycles 4.2.0 takes a linked Smoothness for it. Its OSL and later releases do not."""
    return bpy.app.version == (4, 2, 0) and (inputs["Detail"] > 0) & (inputs["Roughness"] > 0)


def wave_mode_counts(mode):
    return mode["rings_direction" if mode["wave_type"] == "BANDS" else "bands_direction"] == "X"


RECIPES = {
    "Noise": Recipe(
        FRACTAL | {"Distortion": Values(-1, 1, (0, 1)), "Offset": Values(-0.5, 1, (0, 1))},
        keep=lambda mode: mode["normalize"] or mode["noise_type"] == "FBM",
    ),
    "Voronoi": Recipe(VORONOI, keep=voronoi_mode_counts, undefined=misread_lacunarity),
    "WhiteNoise": Recipe({"Vector": Values(-9, 9, (0, 1, 1e30, 1e-30))}),
    "Gabor": Recipe(GABOR),
    "Wave": Recipe(WAVE, keep=wave_mode_counts),
    "Brick": Recipe(
        BRICK,
        variants=variants(
            offset=[0.3], offset_frequency=(1, 3), squash=[0.6], squash_frequency=(1, 2)
        ),
    ),
    "Checker": Recipe(PLACE),
    "Gradient": Recipe(),
    "Magic": Recipe(MAGIC, variants=variants(turbulence_depth=range(11))),
}
PRESENT = [name for name in RECIPES if hasattr(bpy.types, f"ShaderNodeTex{name}")]
KINDS = {f"ShaderNodeTex{name}": RECIPES[name] for name in PRESENT}


@pytest.fixture(scope="module")
def compared():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(node_modes, "MODES_PER_KERNEL", 1)  # large kernels compile out of proportion
        return node_modes.compare(KINDS)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, mode) for kind, recipe in KINDS.items() for mode in node_modes.modes(kind, recipe)],
)
def test_every_mode_gives_the_values_of_cycles(compared, kind, mode):
    node_modes.check_mode(compared, kind, mode)


def texture(name, set_up=None, *, drawn=None, values=None):
    """A node whose `drawn` inputs vary. The others are uniforms, of which some leave code out."""
    random = np.random.default_rng(0)
    drawn = {"Vector": Values(-1, 1, (0.37, -0.71))} if drawn is None else drawn
    inputs = {
        key: each.draw(random, (64, 3) if key == "Vector" else 64) for key, each in drawn.items()
    }

    def build(tree, sockets):
        node = tree.nodes.new(f"ShaderNodeTex{name}")
        if set_up:
            set_up(node)
        for socket in node.inputs:
            if socket.enabled and socket.identifier in sockets:
                tree.links.new(sockets[socket.identifier], socket)
            elif socket.identifier in (values or {}):
                socket.default_value = values[socket.identifier]
        return {socket.identifier: socket for socket in node.outputs if socket.enabled}

    return build, inputs


def mode(**properties):
    return functools.partial(set_properties, properties)


def mapped(vector_type, node):
    mapping = node.texture_mapping
    mapping.vector_type = vector_type
    mapping.translation, mapping.rotation = (0.3, -0.2, 0.1), (0.4, 1.0, -2.0)
    mapping.scale = (0.5, -0.75, 1.25)
    mapping.mapping_x, mapping.mapping_z = "Z", "X"
    # Cycles ignores these.
    mapping.use_min = mapping.use_max = True
    node.color_mapping.brightness, node.color_mapping.use_color_ramp = 0.5, True


def special_cases():
    found = {f"{name} as added": texture(name) for name in RECIPES}
    types = itertools.cycle(("POINT", "TEXTURE", "VECTOR", "NORMAL"))
    for name, kind in zip([n for n in RECIPES if n != "WhiteNoise"], types, strict=False):
        set_up = functools.partial(mapped, kind)
        found[f"{name} mapped as {kind}"] = texture(name, set_up, values={"Scale": 1})
    far = dict.fromkeys(("Vector", "W"), Values(-3e5, 3e5, (1e5, -2e5, 1e6, -3e6, 1e8)))
    for size in ("1D", "2D", "3D", "4D"):
        set_up = mode(noise_dimensions=size)
        found[f"Noise {size} far out"] = texture("Noise", set_up, drawn=far, values={"Scale": 1})
    for feature in ("F1", "DISTANCE_TO_EDGE", "N_SPHERE_RADIUS"):
        found[f"Voronoi {feature} on a regular grid"] = texture(
            "Voronoi", mode(feature=feature), values={"Randomness": 0}
        )
    most = {"Detail": 15, "Roughness": 0.9}
    return found | {
        "Noise in its finest colours": texture("Noise", values=most),
        "Voronoi without scale": texture("Voronoi", values={"Scale": 0}),
        "Voronoi in its longest loops": texture(
            "Voronoi",
            mode(voronoi_dimensions="4D", feature="SMOOTH_F1"),
            values=most | {"Lacunarity": 1.1},
        ),
        "Gabor along z": texture(
            "Gabor", mode(gabor_type="3D"), values={"Orientation 3D": (0, 0, 1)}
        ),
    }


SPECIAL = {name: case for name, case in special_cases().items() if name.split()[0] in PRESENT}


@pytest.fixture(scope="module")
def special():
    return nodes.evaluate_many(SPECIAL, batch=1), cycles.evaluate_many(SPECIAL)


def assert_same(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name, expected in theirs.items():
        rows = (each.reshape(len(each), -1) for each in (ours[name], expected))
        assert not len(Comparison({}, *rows).misses), name


@pytest.mark.parametrize("name", SPECIAL)
def test_special_case_gives_the_values_of_cycles(special, name):
    assert_same(*(each[name] for each in special))


def first_output(build, tree, sockets):
    return dict([next(iter(build(tree, sockets).items()))])


def generated(tree, _):
    return tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"]


def test_open_vector_inputs_take_the_coordinates_that_cycles_gives_them(monkeypatch):
    # Generated coordinates depend on the whole mesh, so each bake has the same one triangle.
    (point,) = cycles.evaluate(generated, {})
    assert point.any()
    monkeypatch.setattr(nodes, "Surface", lambda: Surface(generated=tuple(point.tolist())))
    for name in PRESENT:
        set_up = None if name == "WhiteNoise" else functools.partial(mapped, "POINT")
        build, _ = texture(name, set_up, drawn={})
        case = functools.partial(first_output, build), {}
        assert_same(nodes.evaluate(*case), cycles.evaluate(*case))
