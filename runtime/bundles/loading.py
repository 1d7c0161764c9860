"""`load_bundle`: a bundle or a hand-written kernel, as a Material, a Kernel or a Graph."""

from __future__ import annotations

import keyword
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...edsl.calls.kernel import output_slots
from ...edsl.errors import TypeMismatch
from ...edsl.fields.field import Field
from ...edsl.linking.library import Library
from ...edsl.linking.linker import LinkedMaterial
from ...edsl.program import Binding, Computation, Given, Parameter, Program
from ...edsl.tracer.location import Location
from ...edsl.tracer.signature import Slot
from ...edsl.types.rebuilding import RESOURCES, control_of, kind_of, resource_slot, with_signature
from ..errors import BadBundle, LacksTarget
from ..foreign import EXTENSIONS, SOURCES
from ..graphs.graph import Graph
from ..graphs.plan import Dispatch, GraphPlan, PlannedArray
from ..kernel import Kernel
from . import handwritten
from .container import MANIFEST, Container
from .entries import Runnable, entry_plan
from .reading import Bundle, Trust, refusing
from .records import Record, is_python_name


class BundledMaterial(LinkedMaterial):
    """A material from a bundle."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        record = bundle.manifest["material"]
        slots, targets = _slots(bundle), [target for target in SOURCES if target in record]
        libraries = {
            target: _with_runs(bundle, bundle.library(target), slots) for target in targets
        }
        super().__init__(bundle.name, slots, libraries, bundle.usage(), bundle.shader())


class BundledKernel(Kernel):
    """A kernel from a bundle, or a hand-written one."""

    def __init__(self, name: str, slots: Sequence[Slot], programs: Mapping[str, Program]) -> None:
        self._by_target = programs
        workgroup = next(iter(programs.values())).workgroup
        super().__init__(with_signature(lambda *_, **__: None, name, "sh", slots))
        self._workgroup = workgroup

    @cached_property
    def _for_spirv(self) -> Program:
        return replace(self._by_target["wgsl"], target="spirv")

    def program(self, target: str = "wgsl", /, **fixed: Any) -> Program:
        """The stored program."""
        if fixed:
            raise TypeMismatch(f"{self.name}() has no parameter {min(fixed)} of a Python type")
        if target == "spirv" and "wgsl" in self._by_target:  # See `building.spirv_of`.
            return self._for_spirv
        if target not in self._by_target:
            raise LacksTarget(
                f"{self.name} has code for {' and '.join(self._by_target)}, not {target}"
            )
        return self._by_target[target]


class BundledGraph(Graph):
    """A graph from a bundle. With `run`, it is one that the bundle's material reads."""

    def __init__(self, bundle: Bundle, run: Record | None = None) -> None:
        self.bundle, self._entry = bundle, run["entry"] if run else None
        name, slots = run["name"] if run else bundle.name, _slots(bundle, run)
        super().__init__(with_signature(lambda g, /, **_: None, name, "g", slots))

    def _record(self, target: str, fixed: dict[str, Any]) -> GraphPlan:
        return self.bundle.plan(target, self._entry)


Bundled = BundledMaterial | BundledKernel | BundledGraph


def is_code(path: Path) -> bool:
    """Whether its name is that of a hand-written kernel, or of the manifest of one."""
    return path.suffix[1:].lower() in (*handwritten.KINDS, "json") and not os.path.isdir(path)


def load_bundle(
    path: str | os.PathLike[str], *, artifact: str | None = None, trust: Trust = False
) -> Any:
    """The material, kernel or graph of a bundle, or a hand-written kernel. No Python is run.

    `artifact`, such as "cubin" or "spv", loads those files in place of their sources. They are
    native code, and need `trust`.
    """
    where = Path(os.path.abspath(os.path.expanduser(path)))
    where = where.parent if where.name == MANIFEST else where
    if not os.path.exists(where):
        raise BadBundle(f"there is no bundle or kernel at {path}")
    if artifact is not None and artifact not in EXTENSIONS:
        raise BadBundle(f"an artifact is one of {', '.join(EXTENSIONS)}, not {artifact!r}")
    with refusing(where):
        if is_code(where):
            found, description = _handwritten(where, artifact, trust)
        else:
            bundle = Bundle(where, Container(where), artifact, trust)
            found, description = _BY_KIND[bundle.kind](bundle), bundle.manifest["description"]
        found.signature.origin = Location(str(where), 1)
        _ = found.parameters
    found.__doc__ = description or None
    return found


def plan_of(
    thing: Runnable, target: str, entry: str | None, fixed: Mapping[str, Any] | None = None
) -> GraphPlan:
    """The entry that a host runs: for a bundle, the one that it has stored."""
    if isinstance(thing, BundledMaterial):
        return thing.bundle.plan(target, entry)
    return entry_plan(thing, target, entry, fixed or {})


def _handwritten(path: Path, artifact: str | None, trust: Trust) -> tuple[Bundled, str]:
    programs, description = handwritten.read_kernel(
        handwritten.sibling(path, artifact) if artifact else path, trust
    )
    first = next(iter(programs.values()))
    signature = [{"name": each.name, "form": _resource_name(each)} for each in first.bindings]
    signature += [{"name": each.name, "form": "value"} for each in first.parameters]
    slots = _read_slots(signature, first.parameters, first.bindings)
    return BundledKernel(path.stem, slots, programs), description


def _resource_name(binding: Binding) -> str:
    if binding.layout.is_field:
        return ("Field", "OutputField")[binding.writable]
    forms = ("Buffer", "Output") if binding.dimensions == 1 else ("Image", "OutputImage")
    return forms[binding.writable]


def _kernel(bundle: Bundle) -> BundledKernel:
    programs = {}
    for target in bundle.targets:
        plan = bundle.plan(target)
        if len(plan.steps) != 1 or not isinstance(step := plan.steps[0], Dispatch):
            raise BadBundle("a kernel's entry must be one dispatch")
        described = {parameter.name: parameter for parameter in plan.parameters}
        parameters = [
            replace(described.get(each.name, each), layout=each.layout, offsets=each.offsets)
            for each in step.program.parameters
        ]
        programs[target] = replace(step.program, parameters=tuple(parameters))
    return BundledKernel(bundle.name, _slots(bundle), programs)


_BY_KIND: dict[str, Callable[[Bundle], Bundled]] = {
    "material": BundledMaterial,
    "kernel": _kernel,
    "graph": BundledGraph,
}


def _with_runs(bundle: Bundle, library: Library, slots: Sequence[Slot]) -> Library:
    known, runs = {each.name for each in slots} | {each.name for each in library.uniforms}, []
    for record in bundle.manifest["material"].get("computed", ()):
        graph, given = BundledGraph(bundle, record), record["arguments"]
        outputs = {slot.name for slot in output_slots(graph)}
        if not known.issuperset(given.values()) or outputs != record["outputs"].keys():
            raise BadBundle(f"its kernel {graph.name} takes or gives what the material lacks")
        arguments = {name: Given(source) for name, source in given.items()}
        runs.append(Computation(graph, arguments, None, record["outputs"]))
        known.update(record["outputs"].values())
    return replace(library, computed=tuple(runs))


def _slots(bundle: Bundle, run: Record | None = None) -> list[Slot]:
    plan = bundle.plan(bundle.targets[0], run["entry"] if run else None)
    return _read_slots((run or bundle.manifest)["signature"], plan.parameters, plan.bindings)


def _read_slots(
    signature: Sequence[Record],
    parameters: Sequence[Parameter],
    arrays: Sequence[Binding | PlannedArray],
) -> list[Slot]:
    values = {parameter.name: parameter for parameter in parameters}
    resources = {array.name: array for array in arrays}
    slots: list[Slot] = []
    for record in signature:
        name, form = record["name"], record["form"]
        by_name = not record.get("positional") or any(slot.by_name_only for slot in slots[-1:])
        if not is_python_name(name) or keyword.iskeyword(name) or name in [s.name for s in slots]:
            raise BadBundle(f"{name!r} cannot be the name of a parameter")
        if form == "value" and name in values:
            slots.append(
                Slot(name, kind_of(values[name].layout), control_of(values[name]), by_name)
            )
        elif form != "value" and name in resources and _fits(RESOURCES[form], resources[name]):
            slots.append(resource_slot(name, form, resources[name].layout, by_name))
        else:
            raise BadBundle(f"its signature has the {form} {name}, which its first entry lacks")
    return slots


def _fits(kind: Any, array: Binding | PlannedArray) -> bool:
    if issubclass(kind, Field) != array.layout.is_field:
        return False
    return bool((kind._writable, kind._dimensions) == (array.writable, array.dimensions))
