import io
import struct
import threading
import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.models import make_maps

from shadeloom.files.png import encode_png, encode_pngs, store_png


def pictures(size=512):
    y, x = np.mgrid[:size, :size]
    random = np.random.default_rng(0)
    waves = 120 + 60 * np.sin(x / 9) * np.cos(y / 13) + random.normal(0, 1, x.shape)
    return {
        "waves": np.dstack([waves, waves / 2, 255 - waves]).astype(np.uint8),
        "tiles": np.tile(
            random.integers(0, 255, (16, 16, 3), np.uint8), (size // 16, size // 16, 1)
        ),
        "rows": np.repeat(random.integers(0, 255, (size, 1, 3), np.uint8), size, axis=1),
        "one channel": np.dstack([x * 0 + 255, waves, x * 0]).astype(np.uint8),
    }


def stream(png):
    """The filtered rows. zlib checks the Adler-32, which Pillow does not."""
    data, offset = b"", 8
    while offset < len(png):
        length, kind = struct.unpack_from(">I4s", png, offset)
        data += png[offset + 8 : offset + 8 + length] if kind == b"IDAT" else b""
        offset += 12 + length
    return zlib.decompress(data)


def decoded(png):
    Image.open(io.BytesIO(png)).verify()
    return np.atleast_3d(Image.open(io.BytesIO(png)))[::-1]


@pytest.mark.parametrize("name", pictures(16))
def test_pictures_decode_and_are_near_the_size_of_level_6(name):
    pixels, threads = pictures()[name], threading.active_count()
    png = encode_png(pixels)
    assert threading.active_count() == threads
    assert (decoded(png) == pixels).all()
    assert len(stream(png)) == pixels.size + len(pixels)
    Image.fromarray(pixels).save(reference := io.BytesIO(), "png", compress_level=6)
    assert len(png) <= 1.3 * reference.tell()


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (70, 5)])
def test_every_layout(shape, channels):
    deep = np.random.default_rng(0).integers(0, 0xFFFF, (*shape, 4), np.uint16)[..., :channels]
    shallow = (deep >> 8).astype(np.uint8)
    assert (decoded(encode_png(shallow)) == shallow).all()
    assert (decoded(store_png(shallow)) == shallow).all()
    assert (decoded(store_png(deep)) == decoded(encode_png(deep))).all()
    # Pillow gives 16 bits for grey only, and grey with alpha as RGBA.
    expected = {1: deep, 2: shallow[..., [0, 0, 0, -1]]}.get(channels, shallow)
    assert (decoded(encode_png(deep)) == expected).all()


def test_only_an_alpha_that_says_something_is_kept():
    def channels(name, **settings):
        return decoded(encode_png(make_maps(**settings).pixels(name))).shape[2]

    assert channels("base_color") == channels("orm") == channels("specular") == 3
    assert channels("base_color", varying=["alpha"]) == channels("base_color", alpha=0.5) == 4
    assert channels("sheen") == 4


@pytest.mark.parametrize("names", [("waves", "one channel"), ("rows", "rows"), ("tiles", "rows")])
def test_maps_together_are_near_the_size_of_level_6(names):
    given = dict(zip(("base_color", "orm"), map(pictures().get, names), strict=True))
    maps = replace(make_maps(), images=given)
    files = dict(zip(given, encode_pngs([maps.pixels(name) for name in given]), strict=True))
    reference = io.BytesIO()
    for name, pixels in given.items():
        assert (decoded(files[name]) == pixels).all()
        Image.fromarray(pixels).save(reference, "png", compress_level=6)
    assert sum(map(len, files.values())) <= 1.3 * reference.tell()
