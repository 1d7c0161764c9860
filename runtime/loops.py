"""Running work so that a loop which never ends, or which a driver cuts short, names its line.

Mesa 22's software driver ends a thread's loops after 65,535 rounds in all, and says nothing. Other
drivers run on until the worker is killed. So on software, a program with loops gets a canary, and
after either failure the work is done again with metered loops, to find the one at fault.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from ..edsl.program import Program
from ..edsl.targets import loop_probes
from .device import Device, DeviceArray, new_pace
from .errors import NO_MEMORY, DeviceError, OutOfMemory, WorkerKilled
from .graphs.commands import Run
from .graphs.plan import GraphPlan, PlannedArray
from .grid import Size

T = TypeVar("T")
Statuses = dict[int, tuple[Program, DeviceArray]]  # by the id of the program that each reports on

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
class Watch:
    """One attempt at some work."""

    fuel: int = 0  # if there is any, loops are metered
    has_looped: bool = False
    pace: int = field(default_factory=new_pace)


_WATCH: ContextVar[Watch | None] = ContextVar("shadeloom_loop_watch", default=None)


def compile(device: Device, program: Program) -> None:
    """Compiles what `dispatch` would run for this program."""
    device.compile(_variant(device, program))


def compile_ahead(device: Device, program: Program) -> None:
    """Begins on what the work of `watch_loops` would run for this program."""
    with under(Watch()):
        device.compile_ahead(_variant(device, program))


def dispatch(
    device: Device,
    program: Program,
    grid: Size,
    values: Mapping[str, object] | None = None,
    arrays: Mapping[str, DeviceArray] | None = None,
) -> None:
    """A paced `Device.dispatch`, for the work of `watch_loops`. A canary is waited for."""
    watch, variant = _WATCH.get() or Watch(), _variant(device, program)
    watch.has_looped |= _once(program, loop_probes.has_loops)
    if variant is program:
        device.dispatch(program, grid, values, arrays, pace=watch.pace)
        return
    with closing(device.upload(loop_probes.STATUS.layout, [0, watch.fuel])) as status:
        arrays = {**(arrays or {}), loop_probes.STATUS.name: status}
        device.dispatch(variant, grid, values, arrays, pace=watch.pace)
        check({id(program): (program, status)})


def submit(
    device: Device,
    plan: GraphPlan,
    values: Mapping[str, object] | None = None,
    arrays: Mapping[str, DeviceArray] | None = None,
) -> None:
    """`Device.submit`, as `dispatch` is `Device.dispatch`. It is still one submission."""
    statuses: Statuses = {}
    play(device, device.prepare(plan, values or {}, arrays or {}), arrays or {}, statuses)
    check(statuses)


def play(device: Device, run: Run, arrays: Mapping[str, DeviceArray], statuses: Statuses) -> None:
    """`Device.play`, with probes that report to `statuses`, where those it lacks are added."""
    watch, layout = _WATCH.get() or Watch(), loop_probes.STATUS.layout
    watch.has_looped |= any(_once(each, loop_probes.has_loops) for each in run.programs)
    variants = [_variant(device, each) for each in run.programs]
    planned, bound, places = list(run.arrays), dict(arrays), {}
    for number, program in enumerate(run.programs):
        if variants[number] is not program:
            if id(program) not in statuses:
                statuses[id(program)] = program, device.upload(layout, [0, watch.fuel])
            name, places[number] = f"{loop_probes.STATUS.name} {number}", len(planned)
            planned.append(PlannedArray(name, layout, 1, "output"))
            bound[name] = statuses[id(program)][1]
    if places:
        commands = _with_statuses(run.commands, places)
        run = replace(run, arrays=planned, programs=variants, commands=commands)
    device.play(run, bound)


def check(statuses: Statuses) -> None:
    """Waits for the probes, and raises Tripped if one has something to tell."""
    for program, status in statuses.values():
        if word := int(status.read()[0]):
            raise Tripped(program, word)


def watch_loops(device: Device, work: Callable[[], T]) -> T:
    """The result of `work`, which uses this module's `dispatch`, and waits before it returns.

    After a failure it is called again, perhaps on a new worker, so it must make its own arrays.
    """
    device.start()
    watch, generation = Watch(), device.generation
    try:
        with under(watch):
            return work()
    except MemoryError:
        raise OutOfMemory(NO_MEMORY) from None
    except (Tripped, DeviceError) as error:
        # Report why the device failed, and not that an array was lost with it.
        failure = error.__cause__ if isinstance(error.__cause__, DeviceError) else error
    raise explained(device, work, failure, generation) if watch.has_looped else failure


def explained(
    device: Device, work: Callable[[], object], error: Tripped | DeviceError, generation: int
) -> DeviceError:
    """What to tell of work that began at that generation and failed. It may be done again."""
    if isinstance(error, Tripped):
        error = LongLoop(
            f"{device.info.name} cut the loops of {error.program.entry} short: it allows a thread "
            "65,535 rounds in all. Use fewer rounds or samples, or a real GPU"
        )
    elif device.generation == generation or isinstance(error, WorkerKilled | OutOfMemory):
        return error
    return _at_its_line(device, work, error) or error


@contextmanager
def under(watch: Watch) -> Iterator[None]:
    """Work inside this block gets the probes that the watch asks for."""
    token = _WATCH.set(watch)
    try:
        yield
    finally:
        _WATCH.reset(token)


def _with_statuses(
    commands: Sequence[tuple[Any, ...]], places: Mapping[int, int]
) -> list[tuple[Any, ...]]:
    """A probe's status is its last binding."""
    changed = []
    for verb, *operands in commands:
        if verb == "repeat":
            operands[1] = _with_statuses(operands[1], places)
        elif verb == "dispatch" and operands[0] in places:
            operands[2] = [*operands[2], places[operands[0]]]
        changed.append((verb, *operands))
    return changed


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
            with under(Watch(fuel)):
                work()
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
