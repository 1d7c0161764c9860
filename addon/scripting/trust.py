"""Which scripts the user has allowed to run. Permissions are kept outside every .blend file.

A text block is allowed by its content, and stays allowed while the user edits it. A file is allowed
by its path, with the modules beside it, so that saving it from another editor reloads it.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError

_FORMAT_VERSION = 1
_MOST_KEPT = 4000

_for_session: set[str] = set()
_allowed_texts: dict[int, bool] = {}  # by session_uid, whether its edits are to be remembered
_answer: bool | None = None
_read: tuple[object, list[str]] = None, []


class NotAllowed(ShadeloomError):
    """A script was needed that the user has not allowed."""


def store_path() -> Path:
    """The file of permissions, in Blender's folder for the user's configuration."""
    return Path(bpy.utils.user_resource("CONFIG"), "shadeloom", "allowed_scripts.json")


def is_allowed(script: Any) -> bool:
    """Whether a text block, or the file at an absolute Path, may run. The file is not touched."""
    if _answer is not None:
        return _answer
    key = _key(script)
    remembered = key in _remembered()
    is_known = remembered or key in _for_session
    if isinstance(script, Path):
        return is_known
    if is_known:
        _follow_edits(script, remembered)
    elif script.filepath and not script.is_dirty:  # reloaded from a file, and not edited
        _allowed_texts.pop(script.session_uid, None)
    elif script.session_uid in _allowed_texts:
        _for_session.add(key)
    return is_known or key in _for_session


def require(script: Any) -> None:
    """Raise NotAllowed, unless `is_allowed`."""
    if is_allowed(script):
        return
    name = str(script) if isinstance(script, Path) else f"the text {script.name!r}"
    mend = "press Allow in Shadeloom's sidebar" if _answer is None else "give --trust-scripts"
    raise NotAllowed(f"{name} is code that has not been allowed to run. If you trust it, {mend}")


def allow(script: Any, remember: bool = True) -> None:
    """Let a text block or a file run: from now on, or until Blender closes."""
    _for_session.add(_key(script))
    if not isinstance(script, Path):
        _follow_edits(script, remember)
    if remember:
        _remember([_key(script)])


def forget_all() -> None:
    """Take back every permission."""
    end_session()
    try:
        store_path().unlink(missing_ok=True)
    except OSError as error:
        raise ShadeloomError(f"cannot remove {store_path()}: {error.strerror}") from error


def count() -> int:
    """The number of remembered permissions."""
    return len(_remembered())


@contextmanager
def answering(allowed: bool) -> Iterator[None]:
    """For the command, which goes by its flag alone: every script is allowed, or none."""
    global _answer
    outer, _answer = _answer, allowed
    try:
        yield
    finally:
        _answer = outer


def file_closed() -> None:
    """The next file's texts may get the same numbers."""
    _allowed_texts.clear()


def file_opened() -> None:
    """Note the texts that are allowed as they came, before the user edits them."""
    file_closed()
    for text in bpy.data.texts:
        is_allowed(text)


def file_saved() -> None:
    """Remember the user's edits of allowed texts, so that the file opens without a question."""
    texts = [text for text in bpy.data.texts if is_allowed(text)]
    _remember([_key(text) for text in texts if _allowed_texts.get(text.session_uid)])


def end_session() -> None:
    """Drop what is not remembered."""
    _for_session.clear()
    _allowed_texts.clear()


def _follow_edits(text: Any, remember: bool) -> None:
    if text.library is None:  # a linked text changes when someone else saves its file
        _allowed_texts[text.session_uid] = remember or _allowed_texts.get(text.session_uid, False)


def _key(script: Any) -> str:
    if isinstance(script, Path):
        return f"file:{os.path.normcase(script)}"
    content = script.as_string().encode(errors="surrogatepass")
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _remembered() -> list[str]:
    """A store that is damaged, or from a newer version, allows nothing."""
    global _read
    path = store_path()
    try:
        state = path.stat()
        if _read[0] != (stamp := (path, state.st_mtime_ns, state.st_size)):
            stored = json.loads(path.read_bytes())
            is_sound = stored["version"] == _FORMAT_VERSION and isinstance(stored["allowed"], list)
            _read = stamp, stored["allowed"] if is_sound else []
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return _read[1]


def _remember(keys: list[str]) -> None:
    known = _remembered()
    if not (new := [key for key in keys if key not in known]):
        return
    path = store_path()
    partial = path.with_suffix(f".{os.getpid()}")
    content = {"version": _FORMAT_VERSION, "allowed": [*known, *new][-_MOST_KEPT:]}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(json.dumps(content, indent=1), encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise ShadeloomError(
            f"cannot write {path}: {error.strerror}. The script is allowed until Blender closes"
        ) from error
