"""A picture of a named value on a mesh: exact at the middle of each pixel, and unlit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..bake.job import Part, Progress, Settings, share_of
from ..bake.masks.bvh import build_bvh
from ..bake.masks.geometry import in_world
from ..bake.named_values import values_at
from ..edsl.calls.shader import Shader
from ..edsl.calls.threads import thread_index
from ..edsl.errors import ShadeloomError
from ..edsl.lib.bvh import Bvh
from ..edsl.types.basic_types import Vec4
from ..edsl.types.buffers import Output
from ..edsl.watching import Name
from ..files.srgb import to_srgb
from ..geometry.topology import Array
from ..runtime.kernel import kernel
from .camera import Camera, View, pixel_of, ray_through

_BAND = 2**20  # pixels whose rays are cast at once
_BELOW_ZERO, _ABOVE_ZERO = (0.25, 0.6, 1.0), (1.0, 0.62, 0.15)
_NOT_FINITE = 255, 0, 255
_STRIPES = np.array([(40, 70, 48), (62, 104, 72)])  # where no line gives it a value


@kernel
def first_hits(sh: Shader, tree: Bvh, view: View, hits: Output[Vec4]) -> None:
    """The triangle, in two halves that a Float holds exactly, and the weights of its corners."""
    sh.hit = tree.cast(view.eye, ray_through(view, pixel_of(view, thread_index())))
    hits[thread_index()] = Vec4(sh.hit.triangle >> 16, sh.hit.triangle & 0xFFFF, sh.hit.weights)


@dataclass(frozen=True, eq=False)
class ValuePicture:
    """Arrays have the bottom row first."""

    name: str
    is_color: bool
    values: Array  # (height, width, components) of float32
    covered: Array  # (height, width): where the mesh is
    reached: Array  # where a line gave the name a value

    @cached_property
    def _finite(self) -> Array:
        return np.asarray(self.reached & np.isfinite(self.values).all(axis=2))

    @cached_property
    def ranges(self) -> Array:
        """The least and the greatest of each component, as rows. Empty if none is finite."""
        seen = self.values[self._finite]
        return np.column_stack([seen.min(0), seen.max(0)]) if len(seen) else np.empty((0, 2))

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The values at the two ends of the picture's shades."""
        if not len(self.ranges):
            return 0.0, 1.0
        low, high = float(self.ranges.min()), float(self.ranges.max())
        if self.is_color or low == high:
            return min(low, 0.0), max(high, 1.0)
        return low, high

    def shades(self, values: Array) -> Array:
        """As sRGB bytes. A number is a grey; if its sign changes, blue below 0 and orange above."""
        (low, high), values = self.scale, values.astype(np.float64)
        shown = (values - low) / (high - low)
        if self.is_color:
            shown = to_srgb(shown)
        elif values.shape[-1] == 1 and low < 0 < high:
            shown = np.where(values < 0, values / low * _BELOW_ZERO, values / high * _ABOVE_ZERO)
        elif values.shape[-1] == 1:
            shown = shown.repeat(3, axis=-1)
        shown = np.concatenate([shown, 0 * shown], axis=-1)[..., :3]
        return np.asarray(np.rint(shown.clip(0, 1) * 255).astype(np.uint8))

    def pixels(self) -> Array:
        """(height, width, 4) of sRGB bytes, transparent around the mesh."""
        rows, columns = np.indices(self.covered.shape)
        colors = _STRIPES[(rows + columns) // 6 % 2].astype(np.uint8)
        colors[self.reached] = _NOT_FINITE
        colors[self._finite] = self.shades(self.values[self._finite])
        return np.dstack([colors, np.full(rows.shape, 255, np.uint8)]) * self.covered[..., None]

    def facts(self) -> list[str]:
        """Its range, and what the picture marks."""
        labels = [f"{letter} " for letter in ("rgb" if self.is_color else "xyzw")]
        labels = [""] if len(self.ranges) == 1 else labels
        found = [
            label + (f"{low:.4g} everywhere" if low == high else _span(low, high))
            for label, (low, high) in zip(labels, self.ranges.tolist(), strict=False)
        ]
        marked = {
            "has no value (green stripes)": self.covered & ~self.reached,
            "is NaN or infinite (magenta)": self.reached & ~self._finite,
        }
        for meaning, where in marked.items():
            if where.any():
                share = where.sum() / self.covered.sum()
                found.append(f"{f'{share:.0%}' if share >= 0.01 else 'under 1%'} {meaning}")
        return found


def _span(low: float, high: float) -> str:
    digits = next((n for n in range(4, 9) if f"{low:.{n}g}" != f"{high:.{n}g}"), 9)
    return f"{low:.{digits}g} to {high:.{digits}g}"


def picture_of_value(
    parts: Sequence[Part],
    name: Name,
    size: tuple[int, int],
    camera: Camera = Camera(),
    settings: Settings = Settings(),
    progress: Progress | None = None,
) -> ValuePicture:
    """The parts fill the picture. Of the settings, only `backend`, `time` and `frame` count."""
    triangles, weights, spacing = _visibility(parts, size, camera, settings.backend)
    values, sizes = np.zeros((len(triangles), 4), np.float32), np.zeros(len(triangles), int)
    first = 0
    for number, part in enumerate(parts):
        own = np.flatnonzero((triangles >= first) & (triangles < first + len(part.mesh.triangles)))
        points = {
            "number": triangles[own] - first + 1,
            "weights": weights[own],
            "spacing": np.full(len(own), spacing),
            "offset": np.zeros(len(own)),
        }
        step = share_of(progress, number / len(parts), 1 / len(parts))
        records = values_at(part, name, points, settings, step)
        values[own], sizes[own] = records["value"], records["size"]
        first += len(part.mesh.triangles)
    shape = size[::-1]
    used = values[:, : max(sizes.max(), 1)].reshape(*shape, -1)
    masks = (triangles >= 0).reshape(shape), (sizes > 0).reshape(shape)
    return ValuePicture(str(name), name.is_color, used, *masks)


def _visibility(
    parts: Sequence[Part], size: tuple[int, int], camera: Camera, backend: str
) -> tuple[Array, Array, float]:
    """Each pixel's triangle or -1, its weights, and the width in the world that a pixel covers."""
    corners = [in_world(p.mesh.positions, p.matrix)[p.mesh.triangles].reshape(-1, 3) for p in parts]
    if not sum(map(len, corners)):
        raise ShadeloomError("it has no triangles to show")
    points = np.concatenate(corners).astype(np.float64)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    radius = float(np.linalg.norm(points, axis=1).max()) or 1.0
    tree = build_bvh(points / radius, np.arange(len(points)).reshape(-1, 3))
    view = camera.view(np.zeros(3), 1.0, size)
    view.update(jitter=(0.5, 0.5), sample=0, layer=0)
    count = size[0] * size[1]
    hits = np.concatenate(
        [
            first_hits.run(
                tree=tree,
                view=view | {"first": first},
                hits=min(_BAND, count - first),
                backend=backend,
            )
            for first in range(0, count, _BAND)
        ]
    )
    triangles = hits[:, 0].astype(np.int64) << 16 | hits[:, 1].astype(np.int64)
    return triangles, hits[:, 2:], float(view["pixel"] * np.linalg.norm(view["eye"]) * radius)
