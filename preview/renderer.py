"""Drawing a scene: for each band of pixels and each sample, cast rays and then shade."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..bake.job import MAX_SAMPLES, Progress
from ..bake.masks.bvh import upload_bvh
from ..bake.shading.part_inputs import sample_offsets
from ..cache import cached
from ..edsl.errors import ShadeloomError
from ..edsl.program import Program
from ..edsl.types.basic_types import IVec3, Vec3, Vec4
from ..edsl.types.packing import Unorm8, element_of
from ..files.png import encode_png
from ..geometry.topology import Array
from ..runtime import loops
from ..runtime.device import Device, DeviceArray, get_device
from .albedos import albedo_table
from .camera import Camera
from .casting import Seen, cast
from .lights import Lamp, Lighting
from .scene import Scene, Vertex
from .shading import develop, shade
from .studio import studio_axes

MAX_SIZE = 4096
DEFAULT_SAMPLES = 8
_BAND = 2**17  # pixels whose rays are held at once
_MOST_LAYERS = 16  # of see-through surfaces, one behind another

# Rays cost the most, and are the same for every material on one shape.


@dataclass(frozen=True, eq=False)
class Picture:
    """Both arrays are (height, width, 4), bottom row first. The background is transparent."""

    linear: Array  # light as float32, premultiplied by alpha
    pixels: Array  # tone-mapped sRGB as uint8, with straight alpha

    def png(self) -> bytes:
        """The pixels as a PNG file."""
        return encode_png(self.pixels)


def checked_size(size: int | tuple[int, int]) -> tuple[int, int]:
    """The width and the height."""
    width, height = size if isinstance(size, tuple) else (size, size)
    if not (1 <= width <= MAX_SIZE and 1 <= height <= MAX_SIZE):
        raise ShadeloomError(f"a picture's sides are from 1 to {MAX_SIZE}, not {width}x{height}")
    return width, height


def check_samples(samples: int) -> None:
    if not 1 <= samples <= MAX_SAMPLES:
        raise ShadeloomError(f"samples must be from 1 to {MAX_SAMPLES}, not {samples}")


def render(
    scene: Scene,
    size: int | tuple[int, int] = 512,
    *,
    camera: Camera = Camera(),
    lighting: Lighting = Lighting(),
    samples: int = DEFAULT_SAMPLES,
    backend: str = "wgpu",
    progress: Progress | None = None,
) -> Picture:
    """A picture of the scene. `size` is one number, or the width and the height."""
    width, height = checked_size(size)
    check_samples(samples)
    linear = np.empty((width * height, 4), np.float32)
    pixels = np.empty(linear.shape, np.uint8)
    device = get_device(backend)

    def work(stack: ExitStack) -> None:
        job = _Job(device, stack, scene, camera, lighting, (width, height))
        for first in range(0, len(linear), _BAND):
            band = linear[first : first + _BAND]
            job.begin(first, len(band))
            for sample, offset in enumerate(sample_offsets(samples)):
                if progress:
                    progress((first + len(band) * sample / samples) / len(linear), "Rendering")
                job.add_sample(sample, tuple(offset + 0.5))
            band[:] = job.arrays["sums"].read() / samples
            pixels[first : first + _BAND] = develop.run(linear=band, backend=backend)

    with ExitStack() as stack:
        loops.watch_loops(device, lambda: work(stack))
    return Picture(linear.reshape(height, width, 4), pixels.reshape(height, width, 4))


class _Job:
    def __init__(
        self,
        device: Device,
        stack: ExitStack,
        scene: Scene,
        camera: Camera,
        lighting: Lighting,
        size: tuple[int, int],
    ) -> None:
        self.device, self.stack, self.scene = device, stack, scene
        self.key = device.backend, scene.shape_key, camera, repr(lighting), size
        self.view = camera.view(scene.center, scene.radius, size)
        self.environment = {
            "turn": studio_axes(camera),
            "studio": lighting.studio,
            "ambient": lighting.ambient,
        }
        sources = {"environment": lighting.has_environment, "lamps": bool(lighting.lights)}
        self.casting = cast.program(device.target, **{f"has_{k}": v for k, v in sources.items()})
        self.arrays = {
            "tree": self._kept(upload_bvh(device, scene.tree)),
            "vertices": self._upload(Vertex, scene.vertices),
            "triangles": self._upload(IVec3, scene.triangles),
            "albedos": self._upload(Vec3, albedo_table(device.backend), 2),
        }
        if lighting.lights:
            self.arrays["lamps"] = self._upload(Lamp, [light.lamp() for light in lighting.lights])
        self.shadings = []
        distinct = {id(image): image for look in scene.runs for image in look.images}
        images = {key: self._upload(Unorm8[Vec4], image, 2) for key, image in distinct.items()}
        for look, run in scene.runs.items():
            style = look.style()
            style = style._replace(features=style.features | set(filter(sources.get, sources)))
            values = look.values() | {"run": run, "cutoff": look.cutoff}
            arrays = {f"image {n}": images[id(image)] for n, image in enumerate(look.images)}
            self.shadings.append((shade.program(device.target, style=style), values, arrays))

    def _kept(self, array: DeviceArray) -> DeviceArray:
        return self.stack.enter_context(closing(array))

    def _upload(self, element: Any, data: object, dimensions: int = 1) -> DeviceArray:
        return self._kept(self.device.upload(element_of(element)[1], data, dimensions))

    def begin(self, first: int, count: int) -> None:
        self.view["first"], self.count = first, count
        for name in ("sums", "paths"):
            if name in self.arrays:
                self.arrays[name].close()
            self.arrays[name] = self._kept(self.device.array(Vec4._layout, count))

    def add_sample(self, sample: int, jitter: tuple[float, ...]) -> None:
        self.view |= {"sample": sample, "jitter": jitter, "layer": 0}
        key = "first hits", self.key, self.view["first"], sample, jitter
        self.arrays["paths"].clear()
        self._shade(cached(key, self._cast))
        if any(look.is_see_through for look in self.scene.runs):
            for layer in range(1, _MOST_LAYERS):
                self.view["layer"] = layer
                with closing(self._cast()) as seen:
                    if not (seen.read()["triangle"] >= 0).any():
                        break
                    self._shade(seen)
        self.device.wait()

    def _cast(self) -> DeviceArray:
        seen = self.device.array(Seen._layout, self.count)
        self._dispatch(self.casting, {}, {"seen": seen})
        return seen

    def _shade(self, seen: DeviceArray) -> None:
        for program, values, images in self.shadings:
            self._dispatch(program, values, images | {"seen": seen})

    def _dispatch(
        self, program: Program, values: Mapping[str, Any], arrays: Mapping[str, DeviceArray]
    ) -> None:
        values = {"view": self.view, "environment": self.environment, **values}
        arrays = {**self.arrays, **arrays}
        loops.dispatch(
            self.device,
            program,
            self.count,
            {each.name: values[each.name] for each in program.parameters if not each.fixed},
            {each.name: arrays[each.name] for each in program.bindings if each.data is None},
        )
