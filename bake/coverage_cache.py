"""Keeps the latest rasterised meshes on the device, so that a changed parameter only shades."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Sequence

from ..runtime.device import Device
from .coverage import Band, Coverage
from .mesh import Mesh
from .recent import digest, forget_all
from .topology import Array

_MOST_TEXELS = 2**24 + 2**22
_MOST_ENTRIES = 16
_MOST_TRIANGLES = 2**19

_lock = threading.Lock()
_kept: dict[Hashable, Coverage] = {}


def _arrays(mesh: Mesh) -> tuple[Array, ...]:
    frames = mesh.positions, mesh.normals, mesh.tangents
    return mesh.triangles, *frames, mesh.bake_uv, mesh.uv, mesh.generated


def coverage_of(device: Device, meshes: Sequence[Mesh], band: Band) -> Coverage:
    is_whole = band.stop - band.start == band.height
    if not is_whole or sum(len(mesh.triangles) for mesh in meshes) > _MOST_TRIANGLES:
        return Coverage(device, meshes, band)
    key = device, band, digest(*(array for mesh in meshes for array in _arrays(mesh)))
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
    """Free what is kept, here and of all other work on meshes."""
    forget_all()
    with _lock:
        _kept.clear()
