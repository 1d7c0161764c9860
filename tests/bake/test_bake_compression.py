"""PNG files that the GPU compresses. A software adapter is made to take that route."""

import io
import zlib
from dataclasses import replace
from struct import unpack_from

import numpy as np
import PIL.Image
import pytest
from bake_meshes import baked, flat_mesh, rectangle

from shadeloom import *
from shadeloom.bake import baker
from shadeloom.bake.compression import compress
from shadeloom.bake.job import Settings
from shadeloom.bake.passes.encode import MAP_PREFIX
from shadeloom.bake.raster import coverage
from shadeloom.edsl.types.packing import element_of
from shadeloom.files.deflate_codes import END, SIZE_SHIFT, TOKENS, code_for
from shadeloom.gltf.bake import Model
from shadeloom.runtime.device import get_device


@pytest.fixture
def on_gpu(monkeypatch):
    monkeypatch.setattr(baker, "scans_on", lambda _: True)
    monkeypatch.setattr(baker, "compresses_on", lambda _, settings: settings.for_png)


@material
def clouds(sh, s, glow: Float = 0.0, clear: Float = 0.0, tiles: Float = 0.0):
    sh.uv = select(tiles > 0, fract(s.uv * tiles) * 9, s.uv)
    sh.shade = noise(sh.uv, scale=20, detail=3)
    sh.color = Color(sh.shade, *(noise(sh.uv, scale=scale, detail=3) for scale in (17, 23)))
    return PBR(
        base_color=sh.color,
        alpha=1 - clear * s.uv.y * sh.shade,
        roughness=sh.shade,
        emission=glow * sh.color,
    )


def decoded(png):
    data, offset = b"", 8
    while offset < len(png):
        length, kind = unpack_from(">I4s", png, offset)
        data += png[offset + 8 : offset + 8 + length] if kind == b"IDAT" else b""
        offset += 12 + length
    PIL.Image.open(io.BytesIO(png)).verify()
    pixels = np.asarray(PIL.Image.open(io.BytesIO(png)))[::-1]
    assert len(zlib.decompress(data)) == pixels.size + len(pixels)  # which checks the Adler-32
    return pixels


def strips_used(maps):
    files = maps.to_png()
    for name, png in files.items():
        assert np.array_equal(decoded(png), maps.pixels(name))
    return sum(any(bytes(x.data) in png for png in files.values()) for _, x in maps.compressed)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("shape", [(1, 1), (2, 86), (3, 87), (30, 65), (5, 700), (2, 16384)])
def test_zlib_gets_back_the_rows_as_the_specification_filters_them(shape, channels):
    device, random = get_device(), np.random.default_rng(shape)
    lengths = random.choice([1, 1, 1, 2, 3, 9, 63, 64, 65, 85, 86, 87, 300], np.prod(shape))
    steps = np.repeat(random.integers(0, 256, (len(lengths), 4), np.uint8), lengths, axis=0)
    image = np.cumsum(steps[: len(lengths)].reshape(*shape, 4), axis=1, dtype=np.uint8)
    image[1::3] = random.choice(np.uint8([0, 1, 254, 255]), image[1::3].shape)
    image[0, 0, 3] = 255 if channels == 3 else 0
    canvas = {MAP_PREFIX + "base_color": device.upload(element_of(Unorm8[Vec4])[1], image, 2)}
    band = coverage.Band(shape[1], shape[0], 0, shape[0], 0)
    ((_, strip),) = compress(device, band, canvas, {"base_color": image}, varying=1)

    padded = np.pad(image[::-1, :, :channels].astype(int), ((1, 0), (1, 0), (0, 0)))
    near = np.stack([padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]])
    nearest = np.abs(near[0] + near[1] - near[2] - near).argmin(axis=0)
    filtered = (padded[1:, 1:] - np.choose(nearest, near)).reshape(shape[0], -1)
    rows = np.column_stack([[1] + [4] * (shape[0] - 1), filtered]).astype(np.uint8).tobytes()
    assert zlib.decompress(bytes(strip.data) + b"\x03\x00", -15) == rows
    assert strip.adler == zlib.adler32(rows)


def test_no_code_is_longer_than_deflate_allows():
    counts = [round(1.7 ** min(n, 38)) for n in range(40)] + [0] * (TOKENS - 40)
    sizes = code_for(counts, 3).tokens[: END + 1] >> SIZE_SHIFT
    assert sizes.max() <= 15 and sizes.min() >= 1 and sizes[39] <= 2


@pytest.mark.parametrize("values", [{}, {"clear": 1}, {"glow": 5}])
def test_files_are_exact_the_same_each_time_and_no_larger(on_gpu, values):
    square = flat_mesh(rectangle(0.1, 0, 1, 0.9))
    maps, again = (baked(square, clouds, (300, 200), values=values, for_png=True) for _ in "12")
    assert strips_used(maps) == len(maps.textured) == 2 + ("glow" in values)
    assert maps.to_png() == again.to_png()
    plain = baked(square, clouds, (300, 200), values=values)
    assert not plain.compressed and np.array_equal(plain.images["orm"], maps.images["orm"])
    assert sum(map(len, maps.to_png().values())) < sum(map(len, plain.to_png().values()))


def test_bands_that_are_empty_or_lack_the_alpha_are_left_to_the_cpu(on_gpu, monkeypatch):
    @material
    def late_alpha(sh, s):
        return clouds(s).replace(alpha=1 - saturate(s.uv.y - 0.7) * s.uv.x)

    monkeypatch.setattr(coverage, "_BAND_TEXELS", 300 * 50)
    monkeypatch.setattr("shadeloom.files.png._probe_ready", lambda *_: 0)  # whatever their size
    squares = flat_mesh(rectangle(0, 0, 1, 0.35) + rectangle(0, 0.65, 1, 1))
    maps = baked(squares, late_alpha, (300, 200), margin=4, for_png=True)
    assert (strips_used(maps), len(maps.compressed)) == (6, 8)


def test_a_pattern_that_repeats_is_left_to_the_cpu(on_gpu):
    square = flat_mesh(rectangle(0, 0, 1, 1))
    maps = baked(square, clouds, 256, values={"tiles": 16}, for_png=True)
    assert maps.compressed and not strips_used(maps)


def test_a_changed_map_is_never_written_as_it_was(on_gpu):
    maps = baked(flat_mesh(rectangle(0, 0, 1, 1)), clouds, 256, for_png=True)
    with pytest.raises(ValueError, match="read-only"):
        maps.images["orm"][0, 0] = 0
    assert strips_used(replace(maps, images={**maps.images, "orm": ~maps.images["orm"]})) == 1


@pytest.mark.parametrize("for_folder", [False, True])
def test_a_model_takes_the_route_unless_it_is_for_a_folder(on_gpu, for_folder):
    model = Model("plane", for_folder=for_folder).bake(clouds, {}, Settings(256, 256, 1))
    (maps,) = model.sets.values()
    assert strips_used(maps) == (0 if for_folder else 2)
