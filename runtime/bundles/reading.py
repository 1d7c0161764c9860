"""From a bundle's files to plans and libraries. All of it is checked, and none of it is run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ...edsl.errors import TraceError
from ...edsl.linking.library import SHARED_TYPES, Library, Usage
from ...edsl.program import Program
from ...edsl.types.pbr import PBR
from ..errors import BadArgument, BadBundle, LacksTarget, NeedsTrust
from ..foreign import EXTENSIONS, NATIVE, SOURCES, ForeignProgram
from ..graphs.plan import GraphPlan
from .container import Container
from .records import Record, by_name, read_parameter, read_signature
from .reflection import check_code
from .steps import EntryReader

# Whether native code may load. A function is asked with the path, and may raise in its own words.
Trust = bool | Callable[[Path], object]

_LIBRARY_WORDS = 1 << 14


def require_trust(path: Path, file: str, trust: Trust) -> None:
    """Every native artifact passes through here before it is read."""
    if file.rpartition(".")[2] in NATIVE and not (trust(path) if callable(trust) else trust):
        raise NeedsTrust(
            f"{path} has native code ({file}), which nothing can check. If you trust it, give "
            "--trust-scripts, or trust=True in Python"
        )


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Names the file in whatever is found wrong with it."""
    try:
        yield
    except (BadBundle, BadArgument, TraceError) as error:
        raise BadBundle(f"{path} cannot be loaded: {error.message}") from None


def read_program(record: Record, file: str, code: bytes, fetch: Callable[[str], bytes]) -> Program:
    """A program of a manifest, with the code of that file."""
    extension, words = file.rpartition(".")[2], record["uniform_bytes"] // 4
    parameters, bindings = read_signature(record, fetch, words)
    x, y, z = record["workgroup"]
    target = EXTENSIONS[extension]
    program = Program(target, record["entry"], "", parameters, bindings, words, (x, y, z), ())
    if "active_field" in record:
        if record["active_field"] not in [b.name for b in bindings if b.layout.is_field]:
            raise BadBundle(f"{file} runs over a field that it lacks")
        program = replace(program, active_field=record["active_field"])
    check_code(program, code, file)
    if record["traced"] and extension not in NATIVE:
        return replace(program, source=code.decode(), lines=(None,) * code.count(b"\n"))
    divisible = record["divisible"]
    return ForeignProgram(**vars(program), code=code, extension=extension, divisible=divisible)


class Bundle:
    """`artifact` is an extension, whose files then stand in for the sources of its target."""

    def __init__(self, path: Path, container: Container, artifact: str | None, trust: Trust):
        self.path, self._container, self._artifact, self._trust = path, container, artifact, trust
        self.manifest = manifest = container.manifest
        self.name, self.kind = manifest["name"], manifest["kind"]
        programs = by_name("program", manifest["programs"], dict)
        self.targets = [t for t in SOURCES if all(t in each for each in programs.values())]
        if artifact and artifact not in self.extensions():
            raise BadBundle(f"it has no .{artifact}, only .{', .'.join(self.extensions())}")
        if not self.targets or (self.kind == "material") != ("material" in manifest):
            raise BadBundle(f"it lacks a part that a {self.kind} needs, or has one too many")
        readers = by_name("entry", manifest["entries"], lambda e: EntryReader(e, container.listed))
        self.entries = list(readers)
        self._plans: dict[tuple[str, str], GraphPlan] = {}
        for target in self.targets:
            loaded = {name: self._program(each[target], target) for name, each in programs.items()}
            for entry, reader in readers.items():
                self._plans[target, entry] = reader.plan(self.name, target, loaded)

    def plan(self, target: str, entry: str | None = None) -> GraphPlan:
        """An entry, by default the first."""
        if target not in self.targets:
            raise LacksTarget(
                f"{self.path} has code for {' and '.join(self.targets)}, not {target}"
            )
        if (entry := entry or self.entries[0]) not in self.entries:
            raise BadArgument(
                f"{self.path} has the entries {', '.join(self.entries)}, not {entry!r}"
            )
        return self._plans[target, entry]

    def extensions(self) -> list[str]:
        """The kinds of file that it has for any of its programs."""
        return [
            extension
            for extension, target in EXTENSIONS.items()
            if target in self.targets
            and any(
                self._container.has(_with_extension(each[target]["file"], extension))
                for each in self.manifest["programs"]
            )
        ]

    def _program(self, record: Record, target: str) -> Program:
        file, container = record["file"], self._container
        if EXTENSIONS.get(file.rpartition(".")[2]) != target:
            raise BadBundle(f"{file} is not code for {target}")
        container.listed(file)
        is_source = file.rpartition(".")[2] not in NATIVE
        if self._artifact and EXTENSIONS[self._artifact] == target and is_source:
            file = _with_extension(file, self._artifact)
        require_trust(self.path, file, self._trust)
        return read_program(record, file, container.artifact(file), container.listed)

    def usage(self) -> Usage:
        """Of a material."""
        record = self.manifest["material"]
        keys = "results", "channels", "attributes", "required_attributes"
        reads = record["reads"] if "reads" in record else self._members_read()
        usage = Usage(**{key: tuple(record[key]) for key in keys}, reads=tuple(reads))
        if unknown := {*usage.results, *usage.channels} - PBR._fields.keys():
            raise BadBundle(f"it sets the channel {min(unknown)}, which is new: update Shadeloom")
        return usage

    def _members_read(self) -> list[str]:
        """For a bundle that does not list its `reads`. A library reads members by their names."""
        record = self.manifest["material"]
        text = "".join(self._text(record[key]["file"]) for key in ("wgsl", "cuda") if key in record)
        found = re.findall(r"(step_[xy]\.|\.)(?!step_[xy]\.)(\w+)", text)
        fields = SHARED_TYPES["Surface"]._fields
        return sorted({"step " * (dot != ".") + name for dot, name in found if name in fields})

    def library(self, target: str) -> Library:
        """Of a material."""
        record, fetch = self.manifest["material"][target], self._container.listed
        uniforms, bindings = read_signature(record, fetch, _LIBRARY_WORDS)
        for call in record["calls"]:
            if call["call"] == "make" and set(call["fields"]) - {
                *SHARED_TYPES[call["type"]]._fields
            }:
                raise BadBundle(f"its {call['type']} has a field that is new: update Shadeloom")
        return Library(self._text(record["file"]), uniforms, bindings, tuple(record["calls"]))

    def shader(self) -> Program | None:
        """A material's OSL, if it could be written in that."""
        if (record := self.manifest["material"].get("osl")) is None:
            return None
        source, usage = self._text(record["file"]), self.usage()
        parameters = tuple(map(read_parameter, record["parameters"]))
        lines = (None,) * source.count("\n")
        attributes = usage.attributes, usage.required_attributes
        return Program(
            "osl", record["entry"], source, parameters, (), 0, (1, 1, 1), lines, *attributes
        )

    def _text(self, file: str) -> str:
        try:
            return self._container.listed(file).decode()
        except UnicodeError:
            raise BadBundle(f"{file} is not UTF-8 text") from None


def _with_extension(file: str, extension: str) -> str:
    return f"{file.rpartition('.')[0]}.{extension}"
