"""Comparing a kind of node with Cycles in every mode that the running Blender lists.

    found = compare({"ShaderNodeMath": Recipe()})
    for comparison in found["ShaderNodeMath"].values():
        comparison.check()

A mode is one choice for each enum and switch of the node. Every input is fed random numbers, with
edge values mixed in. A `Recipe` gives other ranges for a texture's Detail, say, or leaves out modes
that mean nothing. All kinds share two bakes, and a kind's modes share a few kernels.

A sample passes within TOLERANCE of Cycles, relative for values above 1. At most SHARE_AT_JUMPS of
an output's samples may miss that, and each of those must lie among the values that Cycles itself
gives when the inputs move by NUDGE: so it is at a jump or a pole, where rounding decides.
"""

import functools
import itertools
import zlib
from collections.abc import Callable, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy
import numpy as np
from support import cycles, nodes

SAMPLES = 256
TOLERANCE = 1e-4
SHARE_AT_JUMPS = 0.02
NUDGE = 2e-6  # relative
TRIALS = 24  # nudges of each sample that misses
MODES_PER_KERNEL = 16
NUMERIC = {"VALUE": (), "VECTOR": (3,), "RGBA": (3,)}


@dataclass(frozen=True)
class Values:
    """A range for random values, and the edge values that are mixed in."""

    low: float = -2
    high: float = 2
    edges: tuple = (0, 0, 1, 1, -1, 0.5, -0.5, 2, -3, 0.1, 1.5, 7.25)

    def draw(self, random, shape):
        """By quarters: in range, in its upper inner part, edges by component, and equal edges."""
        values = random.uniform(self.low, self.high, shape)
        quarter = len(values) // 4
        inner, mixed, equal = (values[quarter * i : quarter * (i + 1)] for i in (1, 2, 3))
        middle = (self.low + self.high) / 2
        inner[:] = random.uniform(middle, (middle + self.high) / 2, inner.shape)
        edges = random.choice(self.edges, mixed.shape)
        mixed[:] = np.where(random.random(mixed.shape) < 0.7, edges, mixed)
        equal.T[:] = random.choice(self.edges, quarter)
        return values.astype(np.float32)


@dataclass(frozen=True)
class Recipe:
    """What a kind of node needs beyond the defaults."""

    values: Mapping = field(default_factory=dict)  # Values, by the input's identifier
    keep: Callable = lambda mode: True
    variants: Mapping = field(default_factory=lambda: {"": lambda node: None})  # set up a ramp, say
    undefined: Callable = lambda label, inputs: False  # marks samples where Cycles has no number


@dataclass
class Comparison:
    """One output in one mode. Arrays have a row for each sample."""

    inputs: dict
    ours: np.ndarray
    theirs: np.ndarray
    nudged: np.ndarray | None = None  # Cycles' values round the samples that miss

    @property
    def misses(self):
        return np.flatnonzero((~(_excess(self.ours, self.theirs) <= TOLERANCE)).any(axis=1))

    def check(self):
        misses = self.misses
        if not len(misses):
            return
        ours = self.ours[misses]
        nearest = np.clip(ours, self.nudged.min(axis=1), self.nudged.max(axis=1))
        wrong = misses[(~(_excess(ours, nearest) <= TOLERANCE)).any(axis=1)]
        assert not len(wrong), f"{len(wrong)} samples differ, as {self._describe(wrong[0])}"
        share = len(misses) / len(self.ours)
        assert share <= SHARE_AT_JUMPS, f"{share:.1%} are at jumps, as {self._describe(misses[0])}"

    def _describe(self, index):
        given = {name: values[index].tolist() for name, values in self.inputs.items()}
        return f"{given}, which gives {self.ours[index]} and in Cycles {self.theirs[index]}"


@contextmanager
def scratch_tree():
    """The empty tree of a material that is removed afterwards."""
    material = cycles._empty_material()
    try:
        yield material.node_tree
    finally:
        bpy.data.materials.remove(material)


@functools.cache
def listed_kinds():
    """Every type of node that the running Blender lets into a material."""
    found = []
    with scratch_tree() as tree:
        for name in dir(bpy.types):
            kind = getattr(bpy.types, name)
            if not (isinstance(kind, type) and issubclass(kind, bpy.types.Node)):
                continue
            try:
                found.append(tree.nodes.new(name).bl_idname)
            except RuntimeError:  # a base class, or a node of another kind of tree
                continue
    return found


def choices(kind):
    """The values of each enum and switch that a kind of node has of its own."""
    common = bpy.types.ShaderNode.bl_rna.properties.keys()
    found = {}
    with scratch_tree() as tree:
        node = tree.nodes.new(kind)
        for name, each in node.bl_rna.properties.items():
            if name in common or each.is_readonly:
                continue
            if each.type == "BOOLEAN":
                found[name] = [False, True]
            elif each.type == "ENUM":
                items = [item.identifier for item in each.enum_items]
                found[name] = [item for item in items if _takes(node, name, item)]
    return found


def _takes(node, name, item):
    """Some items are for other kinds of tree."""
    try:
        setattr(node, name, item)
    except TypeError:
        return False
    return True


def modes(kind, recipe):
    """A function that sets a new node up, by label."""
    options = choices(kind)
    found = {}
    for values in itertools.product(*options.values()):
        mode = dict(zip(options, values, strict=True))
        words = [name if value is True else value for name, value in mode.items() if value]
        for variant, finish in recipe.variants.items() if recipe.keep(mode) else ():
            label = " ".join(filter(None, [*words, variant])) or "plain"
            found[label] = functools.partial(_set_up, mode, finish)
    return found


def _set_up(mode, finish, node):
    for name, value in mode.items():
        setattr(node, name, value)
    finish(node)


def draw_inputs(kind, recipe):
    """The same samples each time, by the input's identifier."""
    random = np.random.default_rng(zlib.crc32(kind.encode()))
    with scratch_tree() as tree:
        return {
            socket.identifier: recipe.values.get(socket.identifier, Values()).draw(
                random, (SAMPLES, *NUMERIC[socket.type])
            )
            for socket in tree.nodes.new(kind).inputs
            if socket.type in NUMERIC
        }


def build(kind, set_ups, tree, sockets):
    """A node for each mode, fed from the same sockets. Gives outputs by (label, identifier)."""
    outputs = {}
    for label, set_up in set_ups.items():
        node = tree.nodes.new(kind)
        set_up(node)
        for socket in node.inputs:
            if socket.enabled and socket.identifier in sockets:
                tree.links.new(sockets[socket.identifier], socket)
        outputs |= {(label, each.identifier): each for each in node.outputs if each.enabled}
    return outputs


def compare(recipes):
    """For each kind, a Comparison by (label of the mode, identifier of the output)."""
    cases, set_ups = {}, {kind: modes(kind, recipe) for kind, recipe in recipes.items()}
    for kind, recipe in recipes.items():
        inputs, listed = draw_inputs(kind, recipe), list(set_ups[kind].items())
        for start in range(0, len(listed), MODES_PER_KERNEL):
            some = dict(listed[start : start + MODES_PER_KERNEL])
            cases[kind, start] = functools.partial(build, kind, some), inputs
    ours, theirs = nodes.evaluate_many(cases, batch=2), cycles.evaluate_many(cases)
    found, doubtful = {kind: {} for kind in recipes}, {}
    for (kind, start), (_, inputs) in cases.items():
        for key, expected in theirs[kind, start].items():
            kept = ~np.broadcast_to(recipes[kind].undefined(key[0], inputs), SAMPLES)
            given = {name: values[kept] for name, values in inputs.items()}
            each = Comparison(given, _rows(ours[kind, start][key])[kept], _rows(expected)[kept])
            found[kind][key] = each
            if len(each.misses):
                alone = functools.partial(build, kind, {key[0]: set_ups[kind][key[0]]})
                doubtful[kind, key] = alone, _nudged(given, each.misses)
    for (kind, key), outputs in cycles.evaluate_many(doubtful).items() if doubtful else ():
        each = found[kind][key]
        each.nudged = outputs[key].reshape(len(each.misses), TRIALS, -1)
    return found


def _rows(values):
    return values.reshape(len(values), -1)


def _excess(ours, theirs):
    return np.abs(ours - theirs) / np.maximum(np.abs(theirs), 1)


def _nudged(inputs, samples):
    """Zeros stay zero, and equal numbers equal, so that no special case is excused as a jump."""
    phases = np.random.default_rng(0).uniform(1e3, 1e4, TRIALS)
    nudged = {}
    for name, values in inputs.items():
        rows = _rows(values)[samples, None].astype(np.float64)
        moved = rows * (1 + NUDGE * np.sin(rows * phases[:, None]))
        nudged[name] = moved.reshape(-1, *values.shape[1:])
    return nudged


def check_mode(compared, kind, mode):
    """Every output of one mode, from what `compare` gave."""
    outputs = [each for (label, _), each in compared[kind].items() if label == mode]
    assert outputs
    for each in outputs:
        each.check()
