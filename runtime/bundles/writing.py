"""A material, a kernel or a graph as the files of a bundle. They depend on nothing else."""

from __future__ import annotations

import inspect
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from ...edsl.calls.material import Material
from ...edsl.errors import Unsupported
from ...edsl.linking.exporting import library_of
from ...edsl.program import Binding, Computation, Given, Parameter, Program
from ...edsl.tracer import inputs
from ...edsl.tracer.feed import with_constant_feeds
from ...edsl.tracer.names import Names
from ...edsl.tracer.signature import Slot
from ...edsl.types.buffers import is_resource_annotation, split_annotation
from ...edsl.types.rebuilding import RESOURCES
from ..convert import check_names
from ..errors import BadArgument, BadBundle, LacksTarget
from ..foreign import EXTENSIONS, NATIVE, SOURCES, ForeignProgram, is_divisible
from ..graphs.computing import plan_of_run
from ..graphs.graph import Graph
from ..graphs.plan import GraphPlan
from . import schema
from .building import cuda_image, spirv_of
from .container import FORMAT, MANIFEST, VERSION, describe_file
from .entries import MOST_BINDINGS, Runnable, entry_names, entry_plan
from .records import binding_record, parameter_record, plain_value
from .reflection import check_code
from .steps import entry_record


def bundle_files(
    thing: Runnable,
    values: Mapping[str, Any] | None = None,
    targets: Sequence[str] = (),
    artifacts: Sequence[str] = (),
    architectures: Sequence[str] = (),
) -> dict[str, bytes]:
    """By path, with the manifest last. `values` fix parameters of Python types, or set defaults.

    Without `targets`, it has each one that all of its kernels have code for.
    """
    fixed, defaults = thing.split(with_constant_feeds(values or {}))
    check_names(thing.name, "parameter", defaults, (each.name for each in thing.parameters))
    plans = _plans(thing, fixed, targets)
    for extension in artifacts:
        if extension not in NATIVE or EXTENSIONS[extension] not in plans:
            raise BadArgument(f"a .{extension} cannot be built from {' and '.join(plans)}")
    writer = _Writer(artifacts, architectures)
    if "spv" in artifacts:
        writer.twins = _spirv_twins(thing, fixed, plans["wgsl"])
    is_material = isinstance(thing, Material)
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "name": thing.name,
        "kind": "material" if is_material else "graph" if isinstance(thing, Graph) else "kernel",
        "description": inspect.cleandoc(vars(thing).get("__doc__") or ""),
        "fixed": _fixed(thing, fixed),
        "signature": _signature(thing.slots, without=fixed),
        "entries": [writer.entry(name, plans, defaults) for name in entry_names(thing)],
        "programs": list(writer.programs.values()),
    }
    if isinstance(thing, Material):
        manifest["material"] = writer.material(thing, fixed, list(plans), defaults)
        manifest["entries"] += writer.computed_entries
        manifest["programs"] = list(writer.programs.values())
    files = dict(sorted(writer.files.items()))
    manifest["files"] = {path: describe_file(content) for path, content in files.items()}
    try:
        text = (schema.to_text(manifest) + "\n").encode()
        schema.check(schema.parse(text, MANIFEST), schema.schema(), "manifest")
    except (ValueError, BadBundle) as error:
        raise BadArgument(f"{thing.name} cannot be put in a bundle: {error}") from None
    return files | {MANIFEST: text}


def _plans(
    thing: Runnable, fixed: Mapping[str, Any], targets: Sequence[str]
) -> dict[str, dict[str, GraphPlan]]:
    plans: dict[str, dict[str, GraphPlan]] = {}
    for target in (each for each in SOURCES if each in (targets or SOURCES)):
        with suppress(*() if targets else (LacksTarget,)):
            plans[target] = {e: entry_plan(thing, target, e, fixed) for e in entry_names(thing)}
    if not plans:
        raise BadArgument(f"there is no target that every step of {thing.name} has code for")
    return plans


def _spirv_twins(
    thing: Runnable, fixed: Mapping[str, Any], plans: Mapping[str, GraphPlan]
) -> dict[int, Program]:
    """By the id of each WGSL program. What comes from a bundle has none."""
    twins: dict[int, Program] = {}
    with suppress(LacksTarget, Unsupported):
        for entry, plan in plans.items():
            traced = entry_plan(thing, "spirv", entry, fixed).programs
            twins |= zip(map(id, plan.programs), traced, strict=True)
    return twins


def _fixed(thing: Runnable, fixed: Mapping[str, Any]) -> dict[str, str]:
    """Only plain values are told, since another's text may hold its address."""
    slots = filter(inputs.is_fixed, thing.slots)
    values = {slot.name: fixed.get(slot.name, slot.control.default) for slot in slots}
    return {
        name: repr(value) if isinstance(value, int | float | str) else type(value).__name__
        for name, value in values.items()
    }


def _signature(slots: Iterable[Slot], without: Collection[str] = ()) -> list[dict[str, Any]]:
    records, positional = [], True
    for slot in slots:
        is_gone = inputs.is_fixed(slot) or slot.name in without
        # Arguments after one that is gone would move up, so they must be named.
        positional &= not (is_gone or slot.by_name_only)
        form = "value"
        if is_resource_annotation(slot.annotation):
            origin = split_annotation(slot.annotation)[0]
            form = next(name for name, kind in RESOURCES.items() if issubclass(origin, kind))
        if not is_gone:
            records.append({"name": slot.name, "form": form, "positional": positional})
    return records


def _with_defaults(
    parameters: Sequence[Parameter], defaults: Mapping[str, Any]
) -> tuple[Parameter, ...]:
    return tuple(
        replace(each, default=plain_value(each.name, each.layout, defaults[each.name]))
        if each.name in defaults
        else each
        for each in parameters
    )


def _check_webgpu_limits(program: Program) -> None:
    for what, used, limit in (
        ("buffers, images and tables", len(program.bindings), MOST_BINDINGS),
        ("threads in a workgroup", math.prod(program.workgroup), 256),
        ("threads along z", program.workgroup[2], 64),
    ):
        if used > limit:
            raise BadArgument(
                f"{program.entry} has {used} {what}, and WebGPU promises {limit}: use fewer, or "
                "export with --target cuda"
            )


class _Writer:
    def __init__(self, artifacts: Sequence[str], architectures: Sequence[str]) -> None:
        self._artifacts, self._architectures = artifacts, architectures
        self.twins: dict[int, Program] = {}
        self.files: dict[str, bytes] = {}
        self.programs: dict[str, dict[str, Any]] = {}
        self.computed_entries: list[dict[str, Any]] = []
        self._written: dict[int, tuple[Program, str]] = {}
        self._stems = Names(lambda _: False)

    def _store(self, data: bytes) -> str:
        path = f"data/{describe_file(data)['sha256'][:16]}.bin"
        self.files[path] = data
        return path

    def entry(
        self, name: str, plans: Mapping[str, Mapping[str, GraphPlan]], defaults: Mapping[str, Any]
    ) -> dict[str, Any]:
        first, *others = (by_entry[name] for by_entry in plans.values())
        stems = list(map(self._stem, first.programs))
        records = []
        for plan in (first, *others):
            named = dict(zip(map(id, plan.programs), stems, strict=False))
            if len(plan.programs) == len(stems):
                described = replace(plan, parameters=_with_defaults(plan.parameters, defaults))
                records.append(entry_record(described, lambda p: named[id(p)], self._store))  # noqa: B023
            if len(plan.programs) != len(stems) or records[-1] != records[0]:
                raise BadArgument(f"{plan.name} records other steps each time: it must not")
            for stem, program in zip(stems, plan.programs, strict=True):
                record = self.programs.setdefault(stem, {"name": stem})
                if plan.target not in record:
                    record[plan.target] = self._code(stem, program)
        return {"name": name, **records[0]}

    def _stem(self, program: Program) -> str:
        """Entries share a program. It is in lower case, since some disks ignore that."""
        if id(program) not in self._written:
            self._written[id(program)] = program, self._stems.claim(program.entry.lower())
        return self._written[id(program)][1]

    def _code(self, stem: str, program: Program) -> dict[str, Any]:
        if program.target == "wgsl":
            _check_webgpu_limits(program)
        extension, code = SOURCES[program.target], program.source.encode()
        if isinstance(program, ForeignProgram):
            extension, code = program.extension, program.code
        stem = f"{program.target}/{stem}"
        self.files[f"{stem}.{extension}"] = code
        for kind in () if extension in NATIVE else self._artifacts:
            if EXTENSIONS[kind] == program.target:
                built = self.files[f"{stem}.{kind}"] = self._build(program, kind)
                check_code(program, built, f"{stem}.{kind}")
        bare = [
            Parameter(each.name, each.layout, offsets=each.offsets) for each in program.parameters
        ]
        return {
            "file": f"{stem}.{extension}",
            "entry": program.entry,
            "workgroup": program.workgroup,
            "traced": not isinstance(program, ForeignProgram),
            "divisible": is_divisible(program),
            "uniform_bytes": 4 * program.uniform_words,
            **({"active_field": program.active_field} if program.active_field else {}),
            **self._arguments(bare, program.bindings),
        }

    def _build(self, program: Program, extension: str) -> bytes:
        if extension == "spv":
            return spirv_of(program, self.twins.get(id(program)))
        return cuda_image(program, extension, self._architectures)

    def _arguments(
        self, parameters: Sequence[Parameter], bindings: Sequence[Binding]
    ) -> dict[str, Any]:
        return {
            "parameters": [parameter_record(parameter) for parameter in parameters],
            "bindings": [binding_record(binding, self._store) for binding in bindings],
        }

    def _run(self, run: Computation, targets: Sequence[str]) -> dict[str, Any]:
        """A kernel that the material reads is an entry of its own, with its constants inside."""
        name = f"computed {len(self.computed_entries)}"
        plans = {target: {name: plan_of_run(run, target)} for target in targets}
        self.computed_entries.append(self.entry(name, plans, {}))
        given = {key: each for key, each in run.arguments.items() if isinstance(each, Given)}
        slots = (slot for slot in run.kernel.slots if slot.name in {*given, *run.outputs})
        return {
            "name": run.kernel.name,
            "entry": name,
            "signature": _signature(slots),
            "arguments": {key: each.name for key, each in given.items() if not each.is_implied},
            "outputs": dict(run.outputs),
        }

    def material(
        self,
        material: Material,
        fixed: Mapping[str, Any],
        targets: Sequence[str],
        defaults: Mapping[str, Any],
    ) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for target in targets:
            library, usage = library_of(material, target, fixed)
            path = f"library/material.{SOURCES[target]}"
            self.files[path] = library.source.encode()
            arguments = self._arguments(library.uniforms, library.bindings)
            record |= asdict(usage) | {target: {"file": path, **arguments, "calls": library.calls}}
        if library.computed:
            record["computed"] = [self._run(run, targets) for run in library.computed]
        with suppress(Unsupported):
            shader, path = material.program("osl", **fixed), "osl/material.osl"
            self.files[path] = shader.source.encode()
            described = list(map(parameter_record, _with_defaults(shader.parameters, defaults)))
            record["osl"] = {"file": path, "entry": shader.entry, "parameters": described}
        return record
