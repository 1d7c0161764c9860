"""The colours of hot bodies and wavelengths, and brightness, in linear Rec. 709.

`blender=(4, 5)` gives the values of versions before 5.0, whose white differs by 2e-4.
"""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import clamp, dot, max, mix, select, trunc
from ..calls.shader import Shader, var
from ..types.arrays import constant
from ..types.basic_types import Color, Float, Int, Vec3
from ..types.matrices import Mat3
from .lattice import NEWEST_BLENDER

NEW_WHITE_SINCE = (5, 0)
_OLD_TO_NEW_WHITE = (1.0001590, 0.9999765, 0.9997596)
_OLD_LUMINANCE = (0.2126729, 0.7151522, 0.0721750)
_NEW_LUMINANCE = (0.2126390, 0.7151687, 0.0721923)

# Cycles' fit to Planck's law, by the temperature t at which each piece starts. Red and green are
# a / t + b t + c, and blue is a cubic, with its highest power first.
_PIECES = {
    800: (
        (1619.19106, -0.00205010916, 5.02995757),
        (-488.999748, 0.000604330754, -0.0755807526),
        (5.96945309e-11, -4.85742887e-08, -9.70622247e-05, -0.00407936148),
    ),
    965: (
        (2488.45471, -0.00111330907, 3.22621544),
        (-755.994277, 0.000316730098, 0.478306139),
        (2.40430366e-11, 5.55021075e-08, -0.000198503712, 0.0289312858),
    ),
    1167: (
        (3341.43193, -0.000486551192, 1.76486769),
        (-1023.63977, 0.00012022347, 0.936662319),
        (-1.40949732e-11, 1.89878968e-07, -0.000356632824, 0.0910767778),
    ),
    1449: (
        (4094.61742, -0.000127446582, 0.725731635),
        (-1265.71316, 4.87340896e-06, 1.27054498),
        (-3.61460868e-11, 2.84822009e-07, -0.000493211319, 0.15672344),
    ),
    1902: (
        (4670.28036, 2.91258199e-05, 0.126703442),
        (-1425.29332, -4.01150431e-05, 1.43972784),
        (-1.97075738e-11, 1.75359352e-07, -0.000250542825, -0.0222783266),
    ),
    3315: (
        (4595.09185, 2.87495649e-05, 0.15034502),
        (-1175.54822, -2.16378048e-05, 1.30408023),
        (-1.61997957e-13, -1.64216008e-08, 0.000386216271, -0.738077418),
    ),
    6365: (
        (3787.1745, 9.35907826e-06, 0.399075871),
        (-500.799571, -4.59832026e-06, 1.09098763),
        (6.72650283e-13, -2.73078809e-08, 0.000424098264, -0.752335691),
    ),
}
_COLD = (5.41329449, 0.0, 0.0)
_HOT, _HOT_KELVIN = (0.82629548, 0.99450805, 1.56630771), 12000

# The CIE 1931 observer's X, Y and Z in ten-thousandths, every 5 nm from 380 to 780.
_OBSERVER = (
    (
        14, 22, 42, 76, 143, 232, 435, 776, 1344, 2148, 2839, 3285, 3483, 3481, 3362, 3187, 2908,
        2511, 1954, 1421, 956, 580, 320, 147, 49, 24, 93, 291, 633, 1096, 1655, 2257, 2904, 3597,
        4334, 5121, 5945, 6784, 7621, 8425, 9163, 9786, 10263, 10567, 10622, 10456, 10026, 9384,
        8544, 7514, 6424, 5419, 4479, 3608, 2835, 2187, 1649, 1212, 874, 636, 468, 329, 227, 158,
        114, 81, 58, 41, 29, 20, 14, 10, 7, 5, 3, 2, 2, 1, 1, 1, 0,
    ),
    (
        0, 1, 1, 2, 4, 6, 12, 22, 40, 73, 116, 168, 230, 298, 380, 480, 600, 739, 910, 1126, 1390,
        1693, 2080, 2586, 3230, 4073, 5030, 6082, 7100, 7932, 8620, 9149, 9540, 9803, 9950, 10000,
        9950, 9786, 9520, 9154, 8700, 8163, 7570, 6949, 6310, 5668, 5030, 4412, 3810, 3210, 2650,
        2170, 1750, 1382, 1070, 816, 610, 446, 320, 232, 170, 119, 82, 57, 41, 29, 21, 15, 10, 7, 5,
        4, 2, 2, 1, 1, 1, 0, 0, 0, 0,
    ),
    (
        65, 105, 201, 362, 679, 1102, 2074, 3713, 6456, 10391, 13856, 16230, 17471, 17826, 17721,
        17441, 16692, 15281, 12876, 10419, 8130, 6162, 4652, 3533, 2720, 2123, 1582, 1117, 782, 573,
        422, 298, 203, 134, 87, 57, 39, 27, 21, 18, 17, 14, 11, 10, 8, 6, 3, 2, 2, 1, 0, 0, 0, 0, 0,
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    ),
)  # fmt: skip
_FIRST_NM, _STEP_NM = 380, 5
_XYZ = constant([Vec3(*row) / 10_000 for row in zip(*_OBSERVER, strict=True)], "cie_1931")
_XYZ_TO_RGB = Mat3(
    (3.2404542, -1.5371385, -0.4985314),
    (-0.9692660, 1.8760108, 0.0415560),
    (0.0556434, -0.2040259, 1.0572252),
)
_BRIGHTEST = 2.52  # what Cycles divides by, to keep every channel under 1


def _balanced(color: Any, blender: tuple[int, ...]) -> Color:
    return Color(color * _OLD_TO_NEW_WHITE if blender >= NEW_WHITE_SINCE else color)


def luminances(blender: tuple[int, ...]) -> tuple[float, float, float]:
    """Of red, green and blue."""
    return _NEW_LUMINANCE if blender >= NEW_WHITE_SINCE else _OLD_LUMINANCE


@function
def rgb_to_bw(color: Color, blender: tuple[int, ...] = NEWEST_BLENDER) -> Float:
    """A colour's luminance."""
    return Float(dot(color, luminances(blender)))


@function
def blackbody(sh: Shader, kelvin: Float, blender: tuple[int, ...] = NEWEST_BLENDER) -> Color:
    """The colour of a glowing body, with a luminance near 1. It changes from 800 to 12,000 K."""
    sh.glow = var(Color(_COLD))
    for start, (red, green, (a, b, c, d)) in _PIECES.items():
        with sh.if_(kelvin >= start):
            warm = (over / kelvin + times * kelvin + plus for over, times, plus in (red, green))
            sh.glow = Color(*warm, ((a * kelvin + b) * kelvin + c) * kelvin + d)
    return _balanced(select(kelvin >= _HOT_KELVIN, _HOT, max(sh.glow, 0)), blender)


@function
def wavelength(sh: Shader, nanometers: Float, blender: tuple[int, ...] = NEWEST_BLENDER) -> Color:
    """The colour of light of one wavelength. It is black beyond about 380 and 780 nm."""
    last = len(_XYZ) - 1
    sh.place = (nanometers - _FIRST_NM) * (1 / _STEP_NM)
    sh.row = clamp(trunc(sh.place), 0, last - 1)
    sh.xyz = mix(_XYZ[Int(sh.row)], _XYZ[Int(sh.row) + 1], sh.place - sh.row)
    sh.visible = (sh.place > -1) & (sh.place < last)
    return _balanced(select(sh.visible, max(_XYZ_TO_RGB @ sh.xyz / _BRIGHTEST, 0), 0.0), blender)
