"""All the Python state that some objects lead to, as it is at one moment."""

from __future__ import annotations

import functools
import itertools
import operator
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any

from ..tracer.signature import Control, Signature
from ..types.value import Value
from . import parts
from .authors import AUTHORS, OTHER, SHADELOOM, USER, author_of_class, author_of_module
from .bytecode import ADDING, Mention, imports, outer_mentions
from .parts import CONTAINERS, MISSING, Change, Probe

Root = tuple[str, Any, str]  # a name, what it stands for, and the attribute that is used, if one

# Modules whose functions go by their arguments alone.
_PURE = frozenset(
    "abc bisect builtins cmath collections colorsys contextlib copy dataclasses enum fractions "
    "functools heapq itertools math mathutils numbers numpy operator statistics string struct "
    "types typing _abc _bisect _collections _functools _heapq _operator _struct".split()
)
_IMPURE_BUILTINS = frozenset("eval exec globals input open __import__".split())
_PLAIN_HOLDERS = "SimpleNamespace", "Namespace", "Queue", "LifoQueue"
_WRAPPED = {
    MethodType: ("__self__", "__func__"),
    MethodWrapperType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    Signature: ("python",),
    Control: ("default",),
}

# Types whose instances lead to nothing that changes. Shadeloom's own join as they are met.
INERT: set[type] = {type(None), bool, int, float, complex, str, bytes, range, slice, CodeType}
INERT.add(type(MISSING))


def is_inert(thing: Any) -> bool:
    """A quick answer for the commonest things. False may be wrong."""
    kind = type(thing)
    if kind is FunctionType:
        return not thing.__closure__ and AUTHORS[thing.__code__.co_filename] is SHADELOOM
    if kind is tuple:
        return all(map(is_inert, thing))
    return kind in INERT or (kind is type and thing in INERT)


class Snapshot:
    """`reads_only` leaves out what is only ever added to, as a log is."""

    def __init__(
        self, roots: Iterable[Root], *, reads_only: bool = False, with_draws: bool = True
    ) -> None:
        self._reads_only, self._with_draws = reads_only, with_draws
        self.is_complete = True  # false if something keeps its state out of sight, as a clock does
        self.codes: list[CodeType] = []  # of the user's functions
        self.containers: list[tuple[str, Any]] = []
        self.attribute_dicts: set[int] = set()  # the ids of those that are an object's
        self.probes: list[Probe] = []
        self.seen: dict[Any, Any] = {}  # by id, which keeps each alive
        self._waiting = list(roots)
        while self._waiting:
            self._visit(*self._waiting.pop())
        self._views = [view for _, each in self.containers for view in parts.views_of(each)]
        self._lengths, self._items = list(map(len, self._views)), list(self._shown())

    def _shown(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self._views)

    def _has_its_items(self) -> bool:
        """With no Python loop, as a block may lie beside a long table."""
        return not self._views or (
            self._lengths == list(map(len, self._views))
            and all(map(operator.is_, self._items, self._shown()))
        )

    def _before(self) -> Iterator[tuple[str, Any, list[list[Any]]]]:
        items, lengths = iter(self._items), iter(self._lengths)
        for label, each in self.containers:
            views = parts.views_of(each)
            yield label, each, [list(itertools.islice(items, next(lengths))) for _ in views]

    def changes(self) -> list[Change]:
        found = [probe.change() for probe in self.probes]
        if not self._has_its_items():
            found += itertools.starmap(parts.change_of, self._before())
        return [change for change in found if change]

    def restore(self) -> None:
        """Put back all that can be. Iterators and arrays stay as they are."""
        for label, container, before in self._before():
            if parts.change_of(label, container, before):
                parts.refill(container, before)
        for probe in self.probes:
            probe.restore()

    def _follow(self, label: str, things: Iterable[Any]) -> None:
        self._waiting += [(label, each, "") for each in things if type(each) not in INERT]

    def _probe(self, probe: Probe, attribute: str = "") -> None:
        self.probes.append(probe)
        self._waiting.append((probe.label, probe.state, attribute))

    def _is_new(self, key: Any, thing: Any) -> bool:
        is_new = key not in self.seen
        self.seen[key] = thing
        return is_new

    def _visit(self, label: str, thing: Any, attribute: str) -> None:
        """It goes by types, since `isinstance` raises on what Blender has removed."""
        kind = type(thing)
        if kind in INERT or (kind is type and thing in INERT):
            return
        if issubclass(kind, ModuleType):
            if self._is_new((id(thing), attribute), thing):
                self._module(label, thing, attribute)
        elif attribute in ADDING and kind in CONTAINERS:  # which cannot touch what it holds
            self.containers += [(label, thing)] * self._is_new((id(thing), "adding"), thing)
        elif not self._is_new(id(thing), thing):
            return
        elif kind is tuple or kind is frozenset:
            self._follow(label, thing)
        elif kind in CONTAINERS or kind is MappingProxyType:
            self._container(label, thing)
        elif kind is FunctionType:
            self._function(thing)
        elif kind in _WRAPPED:
            self._follow(label, [getattr(thing, name) for name in _WRAPPED[kind]])
        elif issubclass(kind, type):
            self._class(thing)
        else:
            self._instance(label, thing)

    def _container(self, label: str, container: Any) -> None:
        self.containers.append((label, container))
        if isinstance(container, dict) and "__builtins__" in container:
            self.seen[id(container["__builtins__"])] = None
        for view in parts.views_of(container):
            self._follow(label, view)

    def _module(self, label: str, module: ModuleType, attribute: str) -> None:
        author, names = author_of_module(module), vars(module)
        if author is USER and attribute:
            self._probe(parts.global_binding(names, attribute))
        elif author is USER:
            self._waiting.append((label, names, ""))
        elif author is OTHER and attribute:
            self._follow(label, [getattr(module, attribute, None)])
        elif author is OTHER:
            self._note_use_of(module.__name__)
            if module.__name__ == "numpy":
                self._follow(label, [names.get("random")])
            elif module.__name__ in ("random", "numpy.random"):
                self._follow(label, [module.seed, module.random])

    def _note_use_of(self, module: Any) -> None:
        name = str(module)
        if name.partition(".")[0] not in _PURE or name.startswith("numpy.random"):
            self.is_complete = False

    def _function(self, function: FunctionType) -> None:
        code = function.__code__
        author = AUTHORS[code.co_filename]
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        mentions: Sequence[Mention] = [Mention(name, False, "") for name in cells]
        if author is OTHER:
            self._note_use_of(function.__globals__.get("__name__"))
        elif author is USER:
            mentions = outer_mentions(code)
            self.codes.append(code)
            name = function.__name__
            self._follow(name, [function.__defaults__, function.__kwdefaults__, vars(function)])
            self._waiting += [(each, sys.modules.get(each), "") for each in imports(code)]
            self.is_complete &= not imports(code)
        for each in mentions:
            if not (self._reads_only and each.only_adds):
                self._mention(each, function.__globals__, cells)

    def _mention(self, mention: Mention, names: dict[str, Any], cells: Mapping[str, Any]) -> None:
        name, is_global, attribute = mention
        if not is_global:
            probe = parts.cell_binding(name, cells[name])
        elif name in _IMPURE_BUILTINS and name not in names:
            self.is_complete = False
            self._follow("globals()", [names] if name in ("globals", "eval") else [])
            return
        else:
            probe = parts.global_binding(names, name)
        if self._is_new((id(probe.owner), name), probe.owner):
            self.probes.append(probe)
        self._waiting.append((name, probe.state, attribute))

    def _class(self, kind: type) -> None:
        author = author_of_class(kind)
        if author is OTHER:
            self._note_use_of(kind.__module__)
        elif author is USER and not issubclass(kind, Value):
            self._container(kind.__name__, vars(kind))
            self._follow(kind.__name__, kind.__bases__)
        elif issubclass(kind, Value):
            inner = [*getattr(kind, "_fields", {}).values(), getattr(kind, "_element", None)]
            if author is USER:  # a struct, whose members with one underscore are the tracer's
                inner += [x for n, x in vars(kind).items() if n[0] != "_" or n.endswith("__")]
            inner += [base for base in kind.__bases__ if author_of_class(base) is USER]
            if author is SHADELOOM and all(map(is_inert, inner)):
                INERT.add(kind)
            self._follow(kind.__name__, inner)

    def _instance(self, label: str, thing: Any) -> None:
        kind = type(thing)
        author = author_of_class(kind)
        if issubclass(kind, Value):
            self._follow(label, [kind])
        elif author is SHADELOOM:
            if isinstance(signature := getattr(thing, "__dict__", {}).get("signature"), Signature):
                self._follow(label, [signature])
            else:
                INERT.add(kind)
        elif probe := parts.draws(label, thing):
            self.probes += [probe] * self._with_draws
        else:
            is_known = self._contents(label, thing)
            is_holder = issubclass(kind, Mapping | Sequence | Set)
            if author is USER or is_holder or kind.__name__ in _PLAIN_HOLDERS:
                self._attributes(label, thing)
            elif not is_known:
                self._other(label, thing)

    def _contents(self, label: str, thing: Any) -> bool:
        """Watch what it holds by way of a built-in type, and say whether there is any such."""
        kind = type(thing)
        if issubclass(kind, CONTAINERS):
            self._container(label, thing)
            self._follow(label, [getattr(thing, "default_factory", None)])
        elif issubclass(kind, tuple | frozenset):
            self._follow(label, thing)
        elif issubclass(kind, bytearray) or hasattr(kind, "tobytes"):
            if getattr(getattr(thing, "dtype", None), "hasobject", False):
                self._probe(Probe(label, thing, lambda: tuple(thing.flat)))
            elif hasattr(kind, "__setitem__") and hasattr(kind, "__len__"):
                self.probes.append(probe := parts.memory(label, thing))
                self.seen[id(probe.owner)] = probe.owner
            else:
                return False
        elif kind.__name__ in ("Vector", "Color", "Euler", "Quaternion", "Matrix") and (
            author_of_class(kind) is OTHER
        ):  # Blender's mathutils
            self.probes.append(Probe(label, thing, lambda: repr(thing)))
        elif hasattr(kind, "__next__") and author_of_class(kind) is OTHER:
            self.probes.append(parts.progress(label, thing))
            self._note_use_of(kind.__module__)
            self._follow(label, parts.held_by(thing))
        else:
            return False
        return True

    def _attributes(self, label: str, thing: Any) -> None:
        kind = type(thing)
        if kind.__dictoffset__:
            self.attribute_dicts.add(id(vars(thing)))
            self._follow(label, [vars(thing)])
        if author_of_class(kind) is USER:
            self._follow(label, [kind])
        for base in kind.__mro__:
            for name, member in vars(base).items() if "__slots__" in vars(base) else ():
                if isinstance(member, MemberDescriptorType):
                    self._probe(parts.attribute(label, thing, name))

    def _other(self, label: str, thing: Any) -> None:
        """Something of another library's, of which only the wrappers can be seen through."""
        kind = type(thing)
        if kind is BuiltinFunctionType or kind.__name__ == "cython_function_or_method":
            owner = getattr(thing, "__self__", None)
            if owner is None or isinstance(owner, ModuleType):
                self._note_use_of(thing.__module__ or "builtins")
            else:
                self._follow(label, [owner])
        elif kind.__name__ == "_lru_cache_wrapper":
            # A change to a cached value counts, but a new entry in the cache does not.
            for each in parts.held_by(thing):
                self._follow(label, each.values() if type(each) is dict else [each])
            self.is_complete = False
        elif kind.__name__ in ("dict_keys", "dict_values", "dict_items"):
            self._follow(label, parts.held_by(thing))
        else:
            self._note_use_of(kind.__module__)
