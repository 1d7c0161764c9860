"""What a material's kernels compute, as images and tables like any other that it is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..bake.job import Subject as BakedObject
from ..bake.shading.computed_inputs import arguments_of, computed_arrays
from ..edsl.calls.computed import MESH
from ..edsl.errors import ShadeloomError
from ..edsl.types.surface import FRAME, TIME
from ..naming import listed
from ..runtime import loops
from ..runtime.device import get_device
from .subject import Subject


def with_kernel_outputs(subject: Subject, backend: str, tell: Callable[[str], None]) -> Subject:
    """The controls that its kernels take keep their values, and so are controls no longer."""
    worn, scene, program = subject.material, subject.scene, subject.material.program
    if program is None or not program.computed:
        return subject
    kernels = {name: run.kernel.name for run in program.computed for name in run.outputs.values()}
    read = [binding for binding in program.bindings if binding.name in kernels]
    for field in (binding for binding in read if binding.layout.is_field):
        raise ShadeloomError(
            f"{worn.name} reads a field from {kernels[field.name]}, which no live shader can: "
            "bake the material"
        )
    device, first = get_device(backend), scene.instances[0]
    given = {**worn.values, TIME: scene.time, FRAME: scene.frame}

    def work() -> dict[str, object]:
        arrays = computed_arrays(
            device, program, given, BakedObject(first.mesh, first.matrix), tell
        )
        return {binding.name: arrays[binding.name].read() for binding in read}

    found, taken = subject.with_values(loops.watch_loops(device, work)), arguments_of(program)
    names = listed(list(dict.fromkeys(kernels[binding.name] for binding in read)))
    fixed = [each.name for name, each in subject.controls.items() if name in taken]
    fixed += ["the time"] * bool(taken & {TIME, FRAME})
    notes, warnings = [*scene.notes], [*scene.warnings]
    if fixed:
        notes.append(f"The kernels are baked into images, and do not follow {listed(fixed)}")
    if len(scene.instances) > 1 and any(name.startswith(MESH) for name in taken):
        warnings.append(f"All objects show what {names} computed for {first.name}")
    return replace(
        found,
        controls={name: each for name, each in found.controls.items() if name not in taken},
        scene=replace(found.scene, notes=notes, warnings=warnings),
    )
