"""A live shader as three.js draws it, beside a one-sample bake of the same texels."""

import base64
import itertools
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from shadeloom.bake.baker import bake
from shadeloom.bake.job import Settings
from shadeloom.bake.maps import CHANNEL_SLOTS
from shadeloom.bake.texels import encode
from shadeloom.engines import model
from shadeloom.engines.folder import write_shader
from shadeloom.engines.live import make_live
from shadeloom.engines.model import mask_uvs
from shadeloom.files.ownership import Origin

from .browser import new_page, serving
from .drawing import SYSTEM_DRIVER

LEVELS, SHARE = 2, 0.98  # of 255, and of the texels
TIME = 0.75
_SUBPIXELS = 16
# What three.js's own lighting is given, where it has a name for that.
SHOWN = {
    "base_color": "material.diffuseColor",
    "roughness": "roughnessFactor",
    "metallic": "metalnessFactor",
    "emission": "totalEmissiveRadiance",
    "specular": "specularIntensityFactor",
    "specular_color": "specularColorFactor",
    "clearcoat": "clearcoat",
    "clearcoat_roughness": "clearcoatRoughness",
    "sheen_color": "sheenColor",
    "sheen_roughness": "sheenRoughness",
    "transmission": "transmission",
    "thickness": "thickness",
    "iridescence_thickness": "iridescenceThicknessMaximum",
    "anisotropy_direction": "slm.anisotropy_direction, 0.0",
}


def floats(text, size):
    return np.frombuffer(base64.b64decode(text), np.float32).reshape(size, size, 4)


def on_the_grid(submeshes, size, tick):
    """The masks' layout on the rasteriser's own grid, or that would move each corner a little."""
    packed, steps = mask_uvs(submeshes, size, tick), size * _SUBPIXELS
    return packed._replace(uv=[np.rint(uv * steps) / steps for uv in packed.uv])


class Viewer:
    def __init__(self, page, folder):
        self.page, self.folder, self._numbers = page, folder, itertools.count()

    def export(self, subject, mask_size=64):
        """Its Live, and its files' address without their endings."""
        live, folder = make_live(subject, mask_size), self.folder / str(next(self._numbers))
        module = write_shader(live, "three", folder, Origin("test"))[0]
        return live, f"/out/{folder.name}/{module.stem}"

    def beside_a_bake(self, subject, size, values=None):
        """For each channel, its covered texels in levels: as drawn, and a function that bakes
        them some share of a texel aside.

        `values` are set in the page alone, and by their names in the bake.
        """
        live, stem = self.export(subject, size)
        subject = subject.with_values(values or {})
        submeshes = model.submeshes_of(subject)
        layouts = on_the_grid(submeshes, size, lambda: None).uv
        parts = [model.model_object(subject, *x).part for x in zip(submeshes, layouts, strict=True)]
        settings = Settings(size, size, 1, 2, bits=16, time=TIME, frame=TIME * subject.frame_rate)
        channels = [name for name in CHANNEL_SLOTS if name in live.channels]
        pictures = self.page.evaluate(
            "laidFlat",
            {
                "stem": stem,
                "layouts": [base64.b64encode(uv.tobytes()).decode() for uv in layouts],
                "shown": [f"vec3({SHOWN.get(name, f'slm.{name}')})" for name in channels],
                "size": size,
                "time": TIME,
                "values": {live.controls[name].key: x for name, x in (values or {}).items()},
            },
        )

        @cache
        def maps(by):
            return bake([_moved(each, by / size) for each in parts], settings)

        def baked(name, slot, covered, by):
            return maps(by).images[name][covered][:, slot.first :][:, : slot.width] / 257

        found = {}
        for channel, picture in zip(channels, pictures, strict=True):
            (name, slot), drawn = CHANNEL_SLOTS[channel], floats(picture, size)
            covered, scale = drawn[..., 3] == 1, maps(0).scales.get(channel, 1)
            assert covered.mean() > 0.2
            own = encode(drawn[covered][:, : slot.width] / scale, slot, np.uint16)
            found[channel] = own / 257, partial(baked, name, slot, covered)
        return found


def agreement(drawn, baked_aside):
    """The share of texels within LEVELS, and None; or the same where grain is not counted.

    Grain is where the bake itself changes by more than that in a sixteenth of a texel. There, the
    second number is the most by which any twentieth of the sorted values differs.
    """
    baked = baked_aside(0)
    is_close = np.abs(drawn - baked).max(axis=1) <= LEVELS
    if is_close.mean() >= SHARE:
        return is_close.mean(), None
    is_grain = np.abs(baked_aside(1 / 16) - baked).max(axis=1) > LEVELS
    if not is_grain.any():
        return is_close.mean(), None
    steps = np.linspace(0.05, 0.95, 19)
    ours, theirs = (np.quantile(each[is_grain], steps, axis=0) for each in (drawn, baked))
    return (is_close | is_grain).mean(), np.abs(ours - theirs).max()


def assert_alike(channels):
    found = {name: agreement(*texels) for name, texels in channels.items()}
    assert all(share >= SHARE and (gap or 0) <= LEVELS for share, gap in found.values()), found
    return found


def _moved(part, by):
    return replace(part, mesh=replace(part.mesh, bake_uv=part.mesh.bake_uv + np.float32(by)))


@contextmanager
def viewer(folder):
    pages = Path(__file__).parent / "pages"
    with serving({"pages": pages, "out": folder}) as address, new_page(SYSTEM_DRIVER) as page:
        page.goto(f"{address}/pages/live.html")
        page.wait_for_function("'lit' in window")
        yield Viewer(page, folder)
