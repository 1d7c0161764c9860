"""Running work so that a loop which never ends, or which a driver cuts short, names its line.

Mesa 22's software driver ends a thread's loops after 65,535 rounds in all, and says nothing. Other
drivers run on until the worker is killed. So on software, a program with loops gets a canary, and
after either failure the work is done again with metered loops, to find the one at fault.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from ..edsl.program import Program
from ..edsl.targets import loop_probes
from .device import Device, DeviceArray
from .errors import DeviceError
from .graphs.plan import Dispatch, Plan, PlannedArray, map_dispatches
from .grid import Size

T = TypeVar("T")

# Mesa counts the rounds of eight threads together, so threads that diverge are cut sooner.
_SOFTWARE_FUEL = (60_000, 15_000, 4_000)
_HARDWARE_FUEL = (2**20,)

_derived: dict[tuple[int, object], Any] = {}  # by id, since a Program's hash walks all of it


class LongLoop(DeviceError):
    """A loop never ends, or has more rounds than the driver allows."""


class Tripped(Exception):
    """Passes from a dispatch to `watch_loops`."""

    def __init__(self, program: Program, status: int) -> None:
        self.program, self.status = program, status


@dataclass
class _Watch:
    fuel: int = 0  # if there is any, loops are metered
    has_looped: bool = False


_WATCH: ContextVar[_Watch | None] = ContextVar("shadeloom_loop_watch", default=None)


def compile(device: Device, program: Program) -> None:
    """Compiles what `dispatch` would run for this program."""
    device.compile(_variant(device, program))


def dispatch(
    device: Device,
    program: Program,
    grid: Size,
    values: Mapping[str, object] | None = None,
    arrays: Mapping[str, DeviceArray] | None = None,
    origin: Size = (0, 0, 0),
    extent: Size | None = None,
) -> None:
    """`Device.dispatch`, for the work of `watch_loops`. A program with a canary is waited for."""
    watch, variant = _WATCH.get(), _variant(device, program)
    if watch:
        watch.has_looped |= _once(program, loop_probes.has_loops)
    if watch is None or variant is program:
        device.dispatch(program, grid, values, arrays, origin, extent)
        return
    with closing(device.upload(loop_probes.STATUS.layout, [0, watch.fuel])) as status:
        arrays = {**(arrays or {}), loop_probes.STATUS.name: status}
        device.dispatch(variant, grid, values, arrays, origin, extent)
        if word := int(status.read()[0]):
            raise Tripped(program, word)


def submit(
    device: Device,
    plan: Plan,
    values: Mapping[str, object] | None = None,
    arrays: Mapping[str, DeviceArray] | None = None,
) -> None:
    """`Device.submit`, as `dispatch` is `Device.dispatch`. It is still one submission."""
    watch = _WATCH.get() or _Watch()
    watch.has_looped |= any(_once(each, loop_probes.has_loops) for each in plan.programs)
    probed = [each for each in plan.programs if _WATCH.get() and _variant(device, each) is not each]
    names = {id(each): f"{loop_probes.STATUS.name} {at}" for at, each in enumerate(probed)}

    def with_probe(step: Dispatch) -> Dispatch:
        if (name := names.get(id(step.program))) is None:
            return step
        bound = {**step.arrays, loop_probes.STATUS.name: name}
        return replace(step, program=_variant(device, step.program), arrays=bound)

    layout = loop_probes.STATUS.layout
    more = tuple(PlannedArray(name, layout, 1, "output") for name in names.values())
    plan = replace(plan, arrays=plan.arrays + more, steps=map_dispatches(plan.steps, with_probe))
    statuses = {name: device.upload(layout, [0, watch.fuel]) for name in names.values()}
    device.submit(plan, values, {**(arrays or {}), **statuses})
    for program, status in zip(probed, statuses.values(), strict=True):
        if word := int(status.read()[0]):
            raise Tripped(program, word)


def watch_loops(device: Device, work: Callable[[], T]) -> T:
    """The result of `work`, which uses this module's `dispatch`, and waits before it returns.

    After a failure it is called again, perhaps on a new worker, so it must make its own arrays.
    """
    watch = _Watch()
    device.start()
    generation = device.generation
    try:
        return _under(watch, work)
    except Tripped as cut:
        failure: DeviceError = LongLoop(
            f"{device.info.name} cut the loops of {cut.program.entry} short: it allows a thread "
            "65,535 rounds in all. Use fewer rounds or samples, or a real GPU"
        )
    except DeviceError as error:
        if not watch.has_looped or device.generation == generation:
            raise
        failure = error
    raise _at_its_line(device, work, failure) or failure


def _under(watch: _Watch, work: Callable[[], T]) -> T:
    token = _WATCH.set(watch)
    try:
        return work()
    finally:
        _WATCH.reset(token)


def _variant(device: Device, program: Program) -> Program:
    watch = _WATCH.get()
    if watch is None or not _once(program, loop_probes.has_loops):
        return program
    if watch.fuel:
        return _once(program, loop_probes.metered)
    return _once(program, loop_probes.with_canary) if device.info.software else program


def _at_its_line(
    device: Device, work: Callable[[], object], failure: DeviceError
) -> LongLoop | None:
    try:
        ladder = _SOFTWARE_FUEL if device.info.software else _HARDWARE_FUEL
        # Less fuel helps only where a cut has hidden the loop from the meter.
        for fuel in ladder if isinstance(failure, LongLoop) else ladder[:1]:
            _under(_Watch(fuel), work)
    except Tripped as tripped:
        return LongLoop(
            f"this loop never ends, or runs too long: check its condition and its step\n{failure}",
            loop_probes.blamed(tripped.program, tripped.status),
        )
    except DeviceError:
        pass  # The first failure is the one to tell.
    return None


def _once(program: Program, derive: Callable[[Program], T]) -> T:
    key = id(program), derive
    if key not in _derived:
        _derived[key] = derive(program)
        weakref.finalize(program, _derived.pop, key, None)
    return cast(T, _derived[key])
