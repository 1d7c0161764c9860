"""Our tracer on the cases that support/cycles.py takes, with results in the same form.

ours, theirs = nodes.evaluate_many(cases), cycles.evaluate_many(cases)
"""

from collections.abc import Mapping
from contextlib import ExitStack, closing

import bpy
import numpy as np
from support import cycles

from shadeloom import Buffer, Color, Float, Output, Surface, Vec3, Vec4, kernel, thread_index
from shadeloom.addon.node_trees.node_graph import read_graph
from shadeloom.nodes.conversions import TYPES
from shadeloom.nodes.expression import SURFACE, Argument, Items
from shadeloom.nodes.graph import Link
from shadeloom.nodes.run import Inputs, Runner
from shadeloom.nodes.scope import Found
from shadeloom.nodes.walk import Walk
from shadeloom.runtime.device import get_device


def evaluate(build, inputs):
    """What the sockets that `build(tree, input_sockets)` returns hold at each sample."""
    return evaluate_many([(build, inputs)])[0]


def evaluate_many(cases, *, batch=12):
    """The result of each (build, inputs) pair. `batch` cases share a kernel."""
    if isinstance(cases, Mapping):
        return dict(zip(cases, evaluate_many(cases.values(), batch=batch), strict=True))
    described = [_Case(f"case {index}", *case) for index, case in enumerate(cases)]
    return [
        result
        for start in range(0, len(described), batch)
        for result in _run(described[start : start + batch])
    ]


def dispatch(program, threads, values):
    """Run a program on uniforms and arrays by name. Gives its outputs by name."""
    device = get_device()
    bindings = [binding for binding in program.bindings if binding.data is None]
    uniforms = {p.name: values[p.name] for p in program.parameters if p.name in values}
    with ExitStack() as stack:
        arrays = {}
        for each in bindings:
            array = device.upload(each.layout, values[each.name], each.dimensions)
            arrays[each.name] = stack.enter_context(closing(array))
        device.dispatch(program, (threads,), uniforms, arrays)
        device.wait()
        return {each.name: arrays[each.name].read() for each in bindings if each.writable}


class _Case:
    def __init__(self, name, build, inputs):
        arrays = [np.asarray(values, np.float32) for values in inputs.values()]
        self.columns = [values.reshape(len(values), -1) for values in arrays]
        (self.samples,) = {len(values) for values in arrays} or {1}
        material = cycles._empty_material()
        try:
            tree, outputs = material.node_tree, []
            given = [cycles._attribute(tree, "input", each.shape[1]) for each in self.columns]

            def place(socket):
                outputs.append(socket)
                return len(outputs) - 1

            built = build(tree, dict(zip(inputs, given, strict=True)))
            self.form = cycles._map_form(place, built, leaf=bpy.types.NodeSocket)
            self._describe(name, material, given, outputs)
        finally:
            bpy.data.materials.remove(material)

    def _describe(self, name, material, given, outputs):
        tree = material.node_tree
        readers = [tree.nodes.new("NodeReroute") for _ in outputs]  # so that they count as used
        for socket, reader in zip(outputs, readers, strict=True):
            tree.links.new(socket, reader.inputs[0])
        graph = read_graph(material, roots=readers)
        object.__setattr__(graph.tree, "name", name)  # keeps the cases' uniforms apart
        walk = Walk(graph)
        self.arguments = [Argument(str(i), TYPES[s.type], "input") for i, s in enumerate(given)]
        for socket, argument in zip(given, self.arguments, strict=True):
            walk.root.known[_link(socket)] = Found(argument, socket.type)
        found = walk.finish(lambda: [walk.output(walk.root, _link(each)) for each in outputs])
        self.kinds = [TYPES[each.type] for each in found]
        self.result, self.titles = Items([each.value for each in found]), walk.titles


def _link(socket):
    return Link(socket.node.name, socket.identifier)


def _run(cases):
    count = max(case.samples for case in cases)
    columns = [column for case in cases for column in case.columns]
    packed = np.zeros((len(columns) + 1, count, 4), np.float32)
    for row, column in zip(packed, columns, strict=False):
        row[: len(column), : column.shape[1]] = column
    inputs = Inputs(case.result for case in cases)

    @kernel
    def sockets(sh, given: Buffer[Vec4], out: Output[Vec4]):
        first_read = first_write = 0
        for case in cases:
            with sh.if_(thread_index() < count):
                arguments = {SURFACE.key: Surface()}
                for read, each in enumerate(case.arguments, first_read):
                    row = given[thread_index() + read * count]
                    arguments[each.key] = row.x if each.kind is Float else each.kind(row.xyz)
                values = Runner(inputs, case.titles).run(sh, case.result, arguments)
                results = zip(values, case.kinds, strict=True)
                for write, (value, kind) in enumerate(results, first_write):
                    assert kind._coerce(value) is not None, f"{value!r} is no {kind.__name__}"
                    wide = Vec3(value) if kind in (Vec3, Color) else Vec3(Float(value))
                    out[thread_index() + write * count] = Vec4(wide, 0)
            first_read += len(case.arguments)
            first_write += len(case.kinds)

    rows = sum(len(case.kinds) for case in cases)
    out = np.zeros((rows * count, 4), np.float32)
    values = {"given": packed.reshape(-1, 4), "out": out, **inputs.values()}
    found = iter(dispatch(sockets.program(), count, values)["out"].reshape(rows, count, 4))
    for case in cases:
        results = [
            next(found)[: case.samples, slice(3) if kind in (Vec3, Color) else 0]
            for kind in case.kinds
        ]
        yield cycles._map_form(results.__getitem__, case.form, leaf=int)
