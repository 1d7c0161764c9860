"""Compiled shaders on disk. Any fault of the folder or of a file only costs a compilation."""

from __future__ import annotations

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 256 << 20
_SEAL_BYTES = hashlib.sha256().digest_size


class Cache:
    """Files named by the digest of their key. Several processes may share the folder."""

    def __init__(self, folder: Path, most_bytes: int = MOST_BYTES) -> None:
        self._folder, self._most_bytes = folder, most_bytes

    def load(self, key: bytes) -> bytes | None:
        """What was saved under the key, if it is still whole."""
        file = self._file(key)
        try:
            content = file.read_bytes()
        except OSError:
            return None
        code = content[_SEAL_BYTES:]
        if content[:_SEAL_BYTES] != _seal(file, code):
            return None
        with suppress(OSError):
            os.utime(file)  # so that it is among the last to go
        return code

    def save(self, key: bytes, code: bytes) -> None:
        """Keeps the code, and drops what has gone unused for longest if the folder is full."""
        file = self._file(key)
        partial = file.with_stem(secrets.token_hex())
        with suppress(OSError):  # Windows refuses to replace a file that another process reads.
            self._folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(_seal(file, code) + code)
            partial.replace(file)
        with suppress(OSError):
            partial.unlink(missing_ok=True)
        with suppress(OSError):
            self._trim()

    def _file(self, key: bytes) -> Path:
        return self._folder / f"{hashlib.sha256(key).hexdigest()}.dxbc"

    def _trim(self) -> None:
        with os.scandir(self._folder) as entries:
            files = [(each.stat(), each.path) for each in entries if each.name.endswith(".dxbc")]
        total = 0
        for status, path in sorted(files, key=lambda each: -each[0].st_mtime_ns):
            total += status.st_size
            if total > self._most_bytes:
                with suppress(OSError):
                    os.unlink(path)


def _seal(file: Path, code: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + code).digest()
