"""Running a few lines of the language on columns of inputs, in one dispatch."""

import numpy as np

from shadeloom import Buffer, Output, kernel, thread_index
from shadeloom.edsl.tracer.inputs import bind
from shadeloom.edsl.types.conversion import lift
from shadeloom.runtime.device import get_device


def as_kernel(shade, *kinds):
    """A kernel that passes `shade` its generator and one element of each input."""

    @kernel
    def case(sh):
        given = [bind(f"in{n}", Buffer[kind])[thread_index()] for n, kind in enumerate(kinds)]
        results = shade(sh, *given)
        for n, result in enumerate(results if isinstance(results, tuple) else (results,)):
            value = lift(result, "a result")
            bind(f"out{n}", Output[type(value)])[thread_index()] = value

    return case


def source_of(shade, *kinds, target="wgsl"):
    return as_kernel(shade, *kinds).program(target).source


def evaluate(shade, *columns, backend="wgpu"):
    """What `shade(sh, *row)` returns for each row of the (type, array) columns, as arrays."""
    device = get_device(backend)
    program = as_kernel(shade, *(kind for kind, _ in columns)).program(device.target)
    count = len(columns[0][1])
    given = {f"in{n}": data for n, (_, data) in enumerate(columns)}
    arrays = {
        b.name: device.array(b.layout, (count,))
        if b.writable
        else device.upload(b.layout, given[b.name])
        for b in program.bindings
        if b.data is None
    }
    device.dispatch(program, count, {}, arrays)
    results = [np.array(arrays[b.name].read()) for b in program.bindings if b.writable]
    return results if len(results) > 1 else results[0]
