"""Keeps the latest rasterised meshes on the device, so that a changed parameter only shades."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Hashable, Sequence

import numpy as np

from ..runtime.device import Device
from .coverage import Band, Coverage
from .mesh import Mesh

_MOST_TEXELS = 2**24 + 2**22
_MOST_ENTRIES = 16
_MOST_TRIANGLES = 2**19

_lock = threading.Lock()
_kept: dict[Hashable, Coverage] = {}


def _digest(meshes: Sequence[Mesh]) -> bytes:
    """By content: callers read a mesh anew for each bake, and may change one in place."""
    digest = hashlib.sha1(usedforsecurity=False)
    for mesh in meshes:
        arrays = mesh.triangles, mesh.positions, mesh.normals, mesh.bake_uv, mesh.tangents
        for array in (*arrays, mesh.uv, mesh.generated):
            digest.update(f"{array.shape}{array.dtype}".encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def coverage_of(device: Device, meshes: Sequence[Mesh], band: Band) -> Coverage:
    is_whole = band.stop - band.start == band.height
    if not is_whole or sum(len(mesh.triangles) for mesh in meshes) > _MOST_TRIANGLES:
        return Coverage(device, meshes, band)
    key = device, band, _digest(meshes)
    with _lock:
        coverage = _kept.pop(key, None)
    if coverage is None or not coverage.keys.alive:
        coverage = Coverage(device, meshes, band)
    with _lock:
        _kept[key] = coverage
        while (
            len(_kept) > _MOST_ENTRIES
            or sum(c.keys.shape[0] for c in _kept.values()) > _MOST_TEXELS
        ):
            del _kept[next(iter(_kept))]
    return coverage


def forget_meshes() -> None:
    """Free what is kept."""
    with _lock:
        _kept.clear()
