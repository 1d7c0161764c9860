"""Kernels that run on numpy arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import Any, overload

from numpy.typing import NDArray

from ..edsl.calls.kernel import KernelSource
from ..edsl.errors import OwnFramesHidden
from ..edsl.program import Binding, Program
from . import loops, uniforms
from .calling import as_result, check_arguments, is_shape
from .context import table_shape
from .convert import convert
from .device import Device, DeviceArray, get_device
from .errors import BadArgument
from .fields.data import as_given
from .fields.running import field_grid, output_field
from .grid import Size, counts, triple

_Shape = tuple[int, ...]
_Contents = NDArray[Any] | _Shape  # an array, or the shape of one that starts as zeros


class Kernel(KernelSource):
    """A function that the GPU runs once for each thread of a grid."""

    def run(
        self, /, *, grid: Size | None = None, backend: str = "wgpu", **arguments: object
    ) -> Any:
        """Runs the kernel, and returns its output, or a named tuple of its several outputs.

        An Output may be given initial contents, which are not modified, or a count, or a tuple
        (height, width). Left out, it has the shape of the grid. `grid` counts threads, x first,
        and defaults to the shape of the first output given, or else of the first input.
        """
        device = get_device(backend)
        check_arguments(self, arguments)
        with OwnFramesHidden():
            program = self.program(device.target, **self.split(arguments)[0])
        bindings = [binding for binding in program.bindings if binding.data is None]
        values = {p.name: arguments[p.name] for p in program.parameters if p.name in arguments}
        contents = self._contents(bindings, arguments)
        grid = field_grid(program, contents, grid)
        threads = (
            self._default_grid(bindings, contents) if grid is None else counts("grid", grid, 3)
        )
        for binding in bindings:
            if binding.name not in contents:
                contents[binding.name] = _shape_of_grid(binding, threads)
        _check_values(program, threads, values, contents)
        device.require_room(self.name, [(b.layout, _shape(b, contents[b.name])) for b in bindings])

        def work() -> dict[str, NDArray[Any]]:
            with ExitStack() as stack:
                arrays = {
                    b.name: stack.enter_context(closing(_to_device(device, b, contents[b.name])))
                    for b in bindings
                }
                loops.dispatch(device, program, threads, values, arrays)
                device.wait()
                outputs = (b for b in bindings if b.writable)
                return {b.name: as_given(b.name, b.layout, arrays[b.name].read()) for b in outputs}

        return as_result(loops.watch_loops(device, work))

    def _contents(
        self, bindings: list[Binding], arguments: Mapping[str, Any]
    ) -> dict[str, _Contents]:
        contents: dict[str, _Contents] = {}
        for binding in bindings:
            name, value = binding.name, arguments.get(binding.name)
            if value is None:
                if not binding.writable:
                    raise BadArgument(f"{self.name} needs an array for {name}")
            elif binding.writable and is_shape(value) and not binding.layout.is_field:
                contents[name] = _given_shape(binding, value)
            else:
                contents[name] = convert(name, binding.layout, value, binding.dimensions)
        for binding in bindings:
            if binding.layout.is_field and binding.name not in contents:
                contents[binding.name] = output_field(self.name, binding, bindings, contents)
        return contents

    def _default_grid(self, bindings: list[Binding], contents: Mapping[str, _Contents]) -> _Shape:
        for binding in sorted(bindings, key=lambda binding: not binding.writable):
            if binding.name in contents and not binding.layout.is_field:
                return _shape(binding, contents[binding.name])[::-1]
        raise BadArgument(f"{self.name} has no array to take its grid from: give grid=...")


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(*, workgroup: Size | None = None) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    function: Callable[..., Any] | None = None, /, *, workgroup: Size | None = None
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Makes a function a Kernel: `@kernel`, or `@kernel(workgroup=(8, 8))`."""
    if function is None:
        return lambda decorated: Kernel(decorated, workgroup)
    return Kernel(function, workgroup)


def _given_shape(binding: Binding, value: object) -> _Shape:
    if (len(value) if isinstance(value, tuple) else 1) != binding.dimensions:
        expected = "a count" if binding.dimensions == 1 else "(height, width)"
        raise BadArgument(f"{binding.name} must be an array or {expected}, not {value!r}")
    return counts(binding.name, value, 2)


def _shape_of_grid(binding: Binding, threads: _Shape) -> _Shape:
    width, height, depth = triple("grid", threads, (1, 1, 1))
    if binding.dimensions == 1:
        return counts(binding.name, width * height * depth, 1)
    if depth != 1:
        raise BadArgument(f"{binding.name} needs its (height, width), since the grid has 3 axes")
    return height, width


def _shape(binding: Binding, contents: _Contents) -> _Shape:
    return contents if isinstance(contents, tuple) else contents.shape[: binding.dimensions]


def _check_values(
    program: Program, threads: _Shape, values: dict[str, object], contents: dict[str, _Contents]
) -> None:
    """Packs the parameters once in vain, so that a bad one is refused before the device starts."""
    shapes = {
        b.name: _shape(b, contents[b.name]) if b.data is None else table_shape(b)
        for b in program.bindings
    }
    uniforms.pack(program, triple("grid", threads, (1, 1, 1)), values, shapes)


def _to_device(device: Device, binding: Binding, contents: _Contents) -> DeviceArray:
    if isinstance(contents, tuple):
        return device.array(binding.layout, contents)
    return device.upload(binding.layout, contents, binding.dimensions)
