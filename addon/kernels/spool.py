"""A run's results wait in a file until all have come, so that memory does not grow with them."""

from __future__ import annotations

import tempfile
import weakref
from collections.abc import Callable

import numpy as np

from .domains import Array

_IN_MEMORY = 32 << 20  # bytes, below which no file is made


class Spool:
    """The file has no name, so nothing is left behind. One thread uses it at a time."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, data: bytes) -> Callable[[], bytes]:
        """Gives what reads it back."""
        start, size = self._file.seek(0, 2), self._file.write(data)

        def load() -> bytes:
            self._file.seek(start)
            return self._file.read(size)

        return load

    def keep_rows(self, rows: Array) -> Callable[[], Array]:
        """The same for an array."""
        load, dtype, shape = self.keep(rows.tobytes()), rows.dtype, rows.shape
        return lambda: np.frombuffer(bytearray(load()), dtype).reshape(shape)
