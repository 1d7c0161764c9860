"""Running a user's script, and the modules beside it, apart from Python's own import state.

Blender forbids an extension to edit `sys.path` or to alias itself in `sys.modules`, and installs it
under another name than `shadeloom`. So each script gets an `__import__` of its own. Its modules are
registered below this package, because dataclasses and typing look a class's module up by name.
"""

from __future__ import annotations

import builtins
import codecs
import importlib
import importlib.util
import itertools
import sys
import threading
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..edsl.errors import ShadeloomError
from ..edsl.tracer.location import Location
from .failures import SCRIPT_MARK, ScriptError, script_errors

PUBLIC_NAME = "shadeloom"
INSTALLED_NAME = __name__.rsplit(".", 2)[0]

_serial = itertools.count(1)
_loaded: dict[Path | str, Script] = {}  # by a file's path, or a text's label
_lock = threading.RLock()
_running: ContextVar[tuple[Script, ...]] = ContextVar("running scripts", default=())


class Script:
    """One run of a script, with the modules that it took from its folder."""

    def __init__(self, source: bytes | str, label: str, folder: Path | None) -> None:
        self.source = source
        self.label = label
        self.name = Path(label).stem.replace(".", "_") or "script"
        self.imported: dict[Path, bytes] = {}  # grows later if a function imports while tracing
        self._folder = folder
        self._root = f"{__name__}_{next(_serial)}"
        self._builtins = {**vars(builtins), "__import__": self._import}
        self._modules: dict[str, ModuleType] = {}
        self._create(self._root, is_package=True)
        self.module = self._create(f"{self._root}.{self.name}", is_package=False)
        outer = _running.set((*_running.get(), self))
        try:
            with script_errors():
                self._run(self.module, source, label)
        except BaseException:
            self.release()
            raise
        finally:
            _running.reset(outer)

    def is_current(self, source: bytes | str) -> bool:
        """Whether a new run would read the same. Contents are compared: file times are coarse."""
        try:
            return source == self.source and all(
                path.read_bytes() == content for path, content in self.imported.items()
            )
        except OSError:
            return False

    def defines(self, value: object) -> bool:
        """Whether a value is the script's own, and not taken from a module beside it."""
        others = (module for module in self._modules.values() if module is not self.module)
        return not any(value is theirs for module in others for theirs in vars(module).values())

    def release(self) -> None:
        """Let the modules be collected once nothing uses them."""
        for name in self._modules:
            sys.modules.pop(name, None)

    def _create(self, name: str, *, is_package: bool) -> ModuleType:
        module = ModuleType(name)
        module.__package__ = name if is_package else name.rpartition(".")[0]
        if is_package:
            module.__path__ = []
        vars(module).update({"__builtins__": self._builtins, SCRIPT_MARK: True})
        self._modules[name] = sys.modules[name] = module
        return module

    def _run(self, module: ModuleType, source: bytes | str, label: str) -> None:
        module.__file__ = label
        exec(_compile(source, label), vars(module))

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level:
            package = (globals or {}).get("__package__") or self._root
            if level > package.removeprefix(self._root).count(".") + 1:
                raise ImportError("a script can import from its own folder, not from above it")
            return self._local(importlib.util.resolve_name("." * level + name, package), fromlist)
        if top == PUBLIC_NAME:
            installed = INSTALLED_NAME + name.removeprefix(PUBLIC_NAME)
            module = builtins.__import__(installed, fromlist=fromlist or ())
            return module if fromlist else sys.modules[INSTALLED_NAME]
        if self._is_beside(top):
            module = self._local(f"{self._root}.{name}", fromlist)
            return module if fromlist else self._modules[f"{self._root}.{top}"]
        return builtins.__import__(name, globals, locals, fromlist or ())

    def _is_beside(self, name: str) -> bool:
        """As in Python, a file beside the script hides an installed module; a bare folder not."""
        if self._folder is None or name in sys.builtin_module_names:
            return False
        if name != self.name and self._file_of(self._folder / name):
            return True
        exists = name == self.name or (self._folder / name).is_dir()
        return exists and name not in sys.modules and importlib.util.find_spec(name) is None

    def _local(self, name: str, fromlist: Sequence[str] | None) -> ModuleType:
        module = self._modules.get(name) or self._load(name)
        if module is None:
            raise ModuleNotFoundError(f"No module named '{name.removeprefix(self._root + '.')}'")
        for item in fromlist or ():
            for each in getattr(module, "__all__", ()) if item == "*" else [item]:
                if not hasattr(module, each) and f"{name}.{each}" not in self._modules:
                    self._load(f"{name}.{each}")
        return module

    def _load(self, name: str) -> ModuleType | None:
        parent_name, _, last = name.rpartition(".")
        parent = self._local(parent_name, ())
        if name in self._modules:  # its package imported it just now
            return self._modules[name]
        if self._folder is None:
            return None
        place = self._folder.joinpath(*name.removeprefix(self._root + ".").split("."))
        file = self._file_of(place)
        if file is None and not place.is_dir():
            return None
        module = self._create(name, is_package=file is None or file.parent == place)
        if file is not None:
            self.imported[file] = _read(file)
            try:
                self._run(module, self.imported[file], str(file))
            except BaseException:
                del self._modules[name], sys.modules[name]
                raise
        setattr(parent, last, module)
        return module

    @staticmethod
    def _file_of(place: Path) -> Path | None:
        """The module's file. Case counts on every system, or Random.py would hide `random`."""
        package, module = place / "__init__.py", place.with_name(place.name + ".py")
        for file, entry in ((package, place), (module, module)):
            if file.is_file() and any(entry.name == each.name for each in entry.parent.iterdir()):
                return file
        return None


def run_file(path: Path) -> Script:
    """The script in a file, run again only if it or a module that it imports has changed."""
    path, running = path.resolve(), _running.get()
    if str(path) in (each.label for each in running):
        raise ShadeloomError(f"{path.name} loads itself")
    script = _run_if_changed(path, content := _read(path), path.parent)
    if running:  # which must run again when this one changes
        running[-1].imported |= {path: content, **script.imported}
    return script


def beside_script(path: Path) -> Path:
    """A relative path starts at the folder of the script that is being loaded, if there is one."""
    running = _running.get()
    folder = running[-1]._folder if running else None
    return folder / path if folder else path


def run_text(source: str, label: str) -> Script:
    """A script that is in no file, run again only if its text has changed."""
    return _run_if_changed(label, source, None)


def imported_by(path: Path) -> list[Path]:
    """The modules beside a file that its last good run has imported."""
    script = _loaded.get(path.resolve())
    return list(script.imported) if script else []


def forget_scripts() -> None:
    """Drop every loaded script."""
    with _lock:
        while _loaded:
            _loaded.popitem()[1].release()


def decode(content: bytes, label: str) -> str:
    """A script's text: UTF-8, or what a byte order mark or a coding line says."""
    try:
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return content.decode("utf-16")
        return importlib.util.decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        where = Location(label, 1 if content.isascii() else line)
        raise ScriptError("this is not UTF-8 text: save the file as UTF-8", where) from error


def _run_if_changed(key: Path | str, source: bytes | str, folder: Path | None) -> Script:
    with _lock:
        old = _loaded.get(key)
        if old is None or not old.is_current(source):
            _loaded[key] = Script(source, str(key), folder)
            if old is not None:
                old.release()
        return _loaded[key]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ShadeloomError(f"cannot read {path}: {error.strerror}") from error


def _compile(source: bytes | str, label: str) -> CodeType:
    text = decode(source, label) if isinstance(source, bytes) else source
    if "\0" in text:
        where = Location(label, text.partition("\0")[0].count("\n") + 1)
        raise ScriptError("this is not a Python script: it holds binary data", where)
    try:
        return compile(text.removeprefix("\ufeff"), label, "exec", dont_inherit=True)
    except SyntaxError as error:
        message = f"{type(error).__name__}: {error.msg}"
        raise ScriptError(message, Location(label, error.lineno or 1)) from error
    except (RecursionError, MemoryError, ValueError) as error:
        message = f"Python cannot compile this script: {str(error) or 'it is nested too deeply'}"
        raise ScriptError(message, Location(label, 1)) from error
