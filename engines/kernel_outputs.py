"""What a material's kernels compute, as images and tables like any other that it is given.

Its fields are left to the mask map.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..bake.job import Subject as BakedObject
from ..bake.shading.computed_inputs import arguments_of, computed_arrays
from ..edsl.calls.computed import MESH
from ..edsl.program import Given, Program
from ..edsl.types.surface import FRAME, TIME
from ..naming import listed
from ..runtime import loops
from ..runtime.device import get_device
from .subject import Subject


def _sources(program: Program, outputs: Iterable[str]) -> set[str]:
    """The names of all that these outputs are computed from."""
    names = set(outputs)
    for run in reversed(program.computed):
        if not names.isdisjoint(run.outputs.values()):
            names |= {each.name for each in run.arguments.values() if isinstance(each, Given)}
    return names


def with_kernel_outputs(subject: Subject, backend: str, tell: Callable[[str], None]) -> Subject:
    """The controls that its kernels take keep their values, and so are controls no longer."""
    worn, scene, program = subject.material, subject.scene, subject.material.program
    if program is None or not program.computed:
        return subject
    kernels = {name: run.kernel.name for run in program.computed for name in run.outputs.values()}
    read = [each for each in program.bindings if each.name in kernels and not each.layout.is_field]
    device, first = get_device(backend), scene.instances[0]
    given = {**worn.values, TIME: scene.time, FRAME: scene.frame}

    def work() -> dict[str, object]:
        arrays = computed_arrays(
            device, program, given, BakedObject(first.mesh, first.matrix), tell
        )
        return {binding.name: arrays[binding.name].read() for binding in read}

    found = subject.with_values(loops.watch_loops(device, work)) if read else subject
    taken, sources = arguments_of(program), _sources(program, (each.name for each in read))
    fixed = [each.name for name, each in subject.controls.items() if name in taken]
    fixed += ["the time"] * bool(taken & {TIME, FRAME})
    notes, warnings = [*scene.notes], [*scene.warnings]
    if fixed:
        notes.append(f"The kernels are baked into images, and do not follow {listed(fixed)}")
    if len(scene.instances) > 1 and any(name.startswith(MESH) for name in sources):
        names = listed(list(dict.fromkeys(kernels[binding.name] for binding in read)))
        warnings.append(f"All objects show what {names} computed for {first.name}")
    return replace(
        found,
        controls={name: each for name, each in found.controls.items() if name not in taken},
        scene=replace(found.scene, notes=notes, warnings=warnings),
    )
