import colorsys
import itertools

import numpy as np
import pytest
from support.colors import as_srgb, from_srgb
from support.language import evaluate

from shadeloom import Color, Float, TraceError, Vec3, colors

CORNERS = list(itertools.product((0, 0.5, 1), repeat=3))
RGB = np.vstack([CORNERS, np.random.default_rng(1).random((300, 3))]).astype("f4")


def by_row(convert):
    return np.array([convert(*row) for row in RGB.tolist()])


def test_hsv_and_hsl_agree_with_colorsys():
    hsv, hsl, from_hsv, from_hsl, adjusted = evaluate(
        lambda sh, c: (
            colors.rgb_to_hsv(c),
            colors.rgb_to_hsl(c),
            colors.hsv_to_rgb(Vec3(c) - (2, 0, 0)),
            colors.hsl_to_rgb(Vec3(c)),
            colors.adjust(c, hue=0.25, saturation=0.5, value=2),
        ),
        (Color, RGB),
    )

    def adjust(*rgb):
        h, s, v = colorsys.rgb_to_hsv(*rgb)
        return colorsys.hsv_to_rgb((h + 0.25) % 1, s / 2, v * 2)

    close = {"atol": 1e-5, "rtol": 0}
    np.testing.assert_allclose(hsv, by_row(colorsys.rgb_to_hsv), **close)
    np.testing.assert_allclose(hsl, by_row(colorsys.rgb_to_hls)[:, [0, 2, 1]], **close)
    np.testing.assert_allclose(from_hsv, by_row(colorsys.hsv_to_rgb), **close)
    expected = by_row(lambda h, s, light: colorsys.hls_to_rgb(h, light, s))
    np.testing.assert_allclose(from_hsl, expected, **close)
    np.testing.assert_allclose(adjusted, by_row(adjust), **close)


def test_srgb_and_luminance():
    linear, encoded, one, bright = evaluate(
        lambda sh, c: (
            colors.srgb_to_linear(c),
            colors.linear_to_srgb(c),
            colors.srgb_to_linear(c.g),
            colors.luminance(c),
        ),
        (Color, RGB),
    )
    decoded = from_srgb(RGB)
    np.testing.assert_allclose(linear, decoded, atol=1e-5)
    np.testing.assert_allclose(one, decoded[:, 1], atol=1e-5)
    expected = as_srgb(RGB)
    np.testing.assert_allclose(encoded, expected, atol=1e-5)
    np.testing.assert_allclose(bright, RGB @ [0.2126, 0.7152, 0.0722], atol=1e-6)
    assert colors.from_hex("#ff8000").plain() == pytest.approx((1, 0.2158605, 0), abs=1e-6)


def test_oklab_has_its_published_values_and_an_inverse():
    given = np.vstack([np.eye(3), [[1, 1, 1]], RGB])
    lab, back, half = evaluate(
        lambda sh, c: (
            colors.rgb_to_oklab(c),
            colors.oklab_to_rgb(colors.rgb_to_oklab(c)),
            colors.mix_oklab(c, (0, 0, 0), 0.5),
        ),
        (Color, given),
    )
    red, green = (0.62796, 0.22486, 0.12585), (0.86644, -0.23389, 0.17950)
    blue, white = (0.45201, -0.03246, -0.31153), (1, 0, 0)
    np.testing.assert_allclose(lab[:4], [red, green, blue, white], atol=2e-5)
    np.testing.assert_allclose(back, given, atol=2e-5)
    np.testing.assert_allclose(half, given / 8, atol=2e-5)


def test_ramps():
    t = np.arange(-8, 72) / 64
    at, values = [0.125, 0.5, 0.75], np.array([[1, 0, 0], [0, 1, 0.5], [0.2, 0.2, 1]])
    stops = list(zip(at, map(tuple, values), strict=True))
    linear, eased, stepped, edge, moving = evaluate(
        lambda sh, t: (
            colors.ramp(t, stops),
            colors.ramp(t, [(0, 2), (1, 4)], "ease"),
            colors.ramp(t, stops, "constant"),
            colors.ramp(t, [(0, 0), (0.5, 1), (0.5, 3), (1, 4)]),
            colors.ramp(0.25, [(0, 0), (abs(t), 1)]),
        ),
        (Float, t),
    )
    expected = np.stack([np.interp(t, at, column) for column in values.T], axis=1)
    np.testing.assert_allclose(linear, expected, atol=1e-6)
    u = t.clip(0, 1)
    np.testing.assert_allclose(eased, 2 + 2 * u * u * (3 - 2 * u), atol=1e-6)
    np.testing.assert_allclose(stepped, values[np.searchsorted(at[1:], t, "right")], atol=1e-7)
    np.testing.assert_allclose(edge, 2 * u + 2 * (t >= 0.5), atol=1e-6)
    np.testing.assert_allclose(moving, 0.25 / np.maximum(abs(t), 0.25), atol=1e-6)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: colors.ramp(0.5, []), "one or more"),
        (lambda: colors.ramp(0.5, [(1, 0), (0, 1)]), "in order"),
        (lambda: colors.ramp(0.5, [(0, 0)], "spline"), "linear, ease"),
        (lambda: colors.from_hex("#ff80"), "six digits"),
    ],
)
def test_bad_arguments_are_refused(mistake, words):
    with pytest.raises(TraceError, match=words):
        mistake()
