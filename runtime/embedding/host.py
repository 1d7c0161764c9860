"""A material, a kernel or a graph whose arrays stay on the device from frame to frame."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from types import MappingProxyType
from typing import Any, Self

from ...edsl.program import Parameter
from ..bundles.entries import Runnable
from ..bundles.loading import load_bundle, plan_of
from ..convert import check_names, convert
from ..device import DeviceArray
from ..errors import BadArgument, DeviceError
from ..graphs.commands import Run, Shape, prepare
from ..graphs.graph import split_arguments
from ..graphs.plan import GraphPlan, PlannedArray
from ..layouts import same_storage
from .arrays import BorrowedArray, HostArray, Loan, OwnedArray
from .lent import foreign_bytes
from .places import place_for

Source = Runnable | str | os.PathLike[str]


class Host:
    """Drives a shader through `init`, `frame` and `shutdown`. Use it from one thread at a time.

    `device` is "wgpu" or "cuda" for a worker of its own. A Device, a wgpu GPUDevice or a
    CudaContext is borrowed, and is never closed.
    """

    def __init__(self, source: Source, device: Any = "wgpu", *, entry: str | None = None) -> None:
        self._place, self._entry = place_for(device), entry
        self._arrays: dict[str, HostArray] = {}
        self._temporaries: dict[str, OwnedArray] = {}
        self._values: dict[str, object] = {}
        self._is_running = self._is_disposed = False
        self._frames = 0
        try:
            self._plan = self._plan_of(source)
        except BaseException:
            self._place.close()
            raise

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The values that `frame` can set."""
        return self._plan.parameters

    @property
    def arrays(self) -> Mapping[str, HostArray]:
        """The inputs and outputs, by name."""
        self._require(running=True)
        return MappingProxyType(self._arrays)

    def init(
        self, arrays: Mapping[str, Any] | None = None, values: Mapping[str, object] | None = None
    ) -> None:
        """Compiles, and makes or borrows every input and output.

        An array is contents to upload, GPU memory to borrow, or for an output a shape or nothing.
        """
        self._require(running=False)
        self._arrays = self._bind(self._plan, arrays or {}, values or {}, {})
        self._values, self._frames, self._is_running = dict(values or {}), 0, True

    def frame(self, values: Mapping[str, object] | None = None) -> None:
        """Queues one run. Values stay set for later frames, and outputs keep their contents."""
        self._require(running=True)
        values = {**self._values, **(values or {})}
        shapes = {name: array.shape for name, array in self._arrays.items()}
        run = prepare(self._plan, values, shapes, self._frames)
        buffers = {name: array._usable() for name, array in self._arrays.items()}
        self._place.play(run, buffers | self._scratch(run))
        self._values, self._frames = values, self._frames + 1

    def wait(self) -> None:
        """Returns when all frames so far are done."""
        self._require(running=True)
        self._place.wait()

    def swap(self, source: Source, arrays: Mapping[str, Any] | None = None) -> None:
        """Goes on with another shader, keeping each array and value whose name and type it shares.

        `arrays` gives those that are new. If anything is refused, the old shader stays.
        """
        self._require(running=True)
        plan, values = self._plan_of(source), {}
        for parameter in plan.parameters:
            with suppress(BadArgument, KeyError):
                convert(parameter.name, parameter.layout, self._values[parameter.name], 0)
                values[parameter.name] = self._values[parameter.name]
        kept = {
            each.name: old
            for each in plan.bindings
            if (old := self._arrays.get(each.name)) and each.name not in (arrays or {})
            if same_storage(old.layout, each.layout) and len(old.shape) == each.dimensions
        }
        bound = self._bind(plan, arrays or {}, values, kept)
        gone = [array for name, array in self._arrays.items() if name not in kept]
        self._plan, self._arrays, self._values = plan, bound, values
        self._release(gone)

    def shutdown(self) -> None:
        """Waits, and releases arrays, newest first, and then pipelines. `init` may follow."""
        if self._is_running:
            self._is_running, gone, self._arrays = False, list(self._arrays.values()), {}
            self._release(gone)

    def dispose(self) -> None:
        """Shuts down, and then closes the device if it is the Host's own."""
        if not self._is_disposed:
            self._is_disposed = True
            try:
                self.shutdown()
            finally:
                self._place.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dispose()

    def _require(self, *, running: bool) -> None:
        if self._is_disposed:
            raise DeviceError("This Host has been disposed of")
        if running != self._is_running:
            state = "needs init() first" if running else "is running: shutdown() comes first"
            raise DeviceError(f"This Host {state}")

    def _plan_of(self, source: Source) -> GraphPlan:
        thing = load_bundle(source) if isinstance(source, str | os.PathLike) else source
        if not isinstance(thing, Runnable):
            raise BadArgument(f"A Host runs a material, a kernel or a graph, not {thing!r}")
        return plan_of(thing, self._place.target, self._entry)

    def _bind(
        self,
        plan: GraphPlan,
        given: Mapping[str, Any],
        values: Mapping[str, object],
        kept: Mapping[str, HostArray],
    ) -> dict[str, HostArray]:
        """Checks all, then compiles, and only then allocates."""
        check_names(plan.name, "array", given, (each.name for each in plan.bindings))
        bound, place = dict(kept), self._place
        for each in plan.bindings:
            if loan := _as_loan(each, given.get(each.name)):
                buffer = place.adopt(each.name, loan.buffer, each.layout, loan.shape)
                bound[each.name] = BorrowedArray(place, each.name, each.layout, loan.shape, buffer)
        _check_apart(plan, bound)
        _, contents, shapes = split_arguments(plan, {n: given[n] for n in given.keys() - bound})
        run = prepare(plan, values, shapes | {name: array.shape for name, array in bound.items()})
        place.compile(run.programs)
        with ExitStack() as undo:
            for each in (each for each in plan.bindings if each.name not in bound):
                bound[each.name] = undo.enter_context(self._new(each, run.shapes[each.name]))
                if each.name in contents:
                    bound[each.name].write(contents[each.name])
            undo.pop_all()
        return bound

    def _new(self, array: PlannedArray, shape: Shape) -> OwnedArray:
        buffer = self._place.allocate(array.layout, shape)
        return OwnedArray(self._place, array.name, array.layout, shape, buffer)

    def _scratch(self, run: Run) -> dict[str, Any]:
        """Temporaries are kept between frames, and made again when a parameter resizes them."""
        for each in (each for each in run.arrays if each.role == "temporary"):
            old = self._temporaries.get(each.name)
            if old and old.shape == run.shapes[each.name]:
                run.commands.insert(0, ("clear", run.arrays.index(each)))
                continue
            if old:
                self._temporaries.pop(each.name).close()
            self._temporaries[each.name] = self._new(each, run.shapes[each.name])
        return {name: array._usable() for name, array in self._temporaries.items()}

    def _release(self, arrays: list[HostArray]) -> None:
        """Each step is taken even if one before it fails, as after a lost device."""
        temporaries, self._temporaries = self._temporaries, {}
        with ExitStack() as stack:
            stack.callback(self._place.forget, self._plan.programs if self._is_running else ())
            for array in (*arrays, *temporaries.values()):
                stack.callback(array._release)
            self._place.wait()


def _as_loan(array: PlannedArray, thing: Any) -> Loan | None:
    if isinstance(thing, DeviceArray):
        return Loan(thing, thing.shape)
    if isinstance(thing, Loan) or (size := foreign_bytes(thing)) is None:
        return thing if isinstance(thing, Loan) else None
    if array.dimensions == 1:
        return Loan(thing, (size // (4 * array.layout.words),))
    if len(shape := getattr(thing, "__cuda_array_interface__", {}).get("shape", ())) >= 2:
        return Loan(thing, tuple(shape[:2]))
    raise BadArgument(f"{array.name} is an image: give it as borrow(buffer, (height, width))")


def _check_apart(plan: GraphPlan, bound: Mapping[str, HostArray]) -> None:
    for output in (each.name for each in plan.bindings if each.writable and each.name in bound):
        for name, other in bound.items():
            if name != output and other.buffer == bound[output].buffer:
                raise BadArgument(f"{output} is written, so it must be its own array, not {name}'s")
