"""`converters` in scripts, which need no Blender: defaults, plain numbers and mistakes."""

import numpy as np
import pytest

from shadeloom import Buffer, Float, Output, ShadeloomError, Vec3, converters, kernel, thread_index
from shadeloom.edsl.lib.lookup import Lookup

SLOPE = Lookup({0: (0, 1, 0, 1), 4: (1, 0, 2, 0)})
GREY = (0.25, 0.25, 0.25)

# Each is given a traced 0.25.
CALLS = [
    (lambda x: converters.map_range(x, 0, 0.5, 10, 20), 15),
    (lambda x: converters.map_range(x, to_max=(1, 2, 4)), (0.25, 0.5, 1)),
    (lambda x: converters.map_range(Vec3(x, 2, -1)), (0.25, 1, 0)),
    (lambda x: converters.wrap(Vec3(x, 2, -1), 1, 3), (2.25, 2, 1)),
    (lambda x: converters.fmod(Vec3(x, 7, -7), 2), (0.25, 1, -1)),
    (lambda x: converters.fmod(x, (0.2, 0, 1)), (0.05, 0, 0.25)),
    (lambda x: converters.smooth_max(x, 2, 0), 2),
    (lambda x: converters.logarithm(x, 2), -2),
    (lambda x: converters.ping_pong(7.5, x * 4), 0.5),
    (lambda x: converters.blend(x, (1, 0.5, 0), "multiply"), (0.25, 0.125, 0)),
    (lambda x: converters.hue_saturation((1, 0, 0), value=x), (0.25, 0, 0)),
    (lambda x: converters.invert(GREY) * x, 0.1875),
    (lambda x: converters.mapping((1, 2, 3), scale=Vec3(x)), (0.25, 0.5, 0.75)),
    (lambda x: converters.rotate((1, 0, 0), (0, 0, 5), x * 2 * np.pi), (0, 1, 0)),
    (lambda x: converters.color_ramp(x * 1.5, SLOPE), (0.375, 0.625, 0.75)),
    (lambda x: converters.color_ramp(0.4, SLOPE, interpolate=False), (0.25, 0.75, 0.5)),
    (lambda x: converters.ramp_alpha(x, SLOPE), 0.75),
    (lambda x: converters.curve(x, SLOPE, low=1, high=2), -0.75),
    (lambda x: converters.radial_tiling((0, 1), sides=1 / x).width, 1),
]


def test_functions_take_plain_numbers_and_have_defaults():
    @kernel
    def results(sh, x: Float, out: Output[Vec3]):
        for index, (compute, _) in enumerate(CALLS):
            out[index] = Vec3(compute(x))

    found = results.run(x=0.25, out=np.zeros((len(CALLS), 3)))
    expected = [np.broadcast_to(value, 3) for _, value in CALLS]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_fmod_is_exact_at_multiples_and_for_large_quotients():
    @kernel
    def remainders(sh, x: Buffer[Float], divisor: Buffer[Float], out: Output[Float]):
        out[thread_index()] = converters.fmod(x[thread_index()], divisor[thread_index()])

    random = np.random.default_rng(0)
    divisor = np.float32(random.choice([0.1, 0.3, -0.7, 3, 7, 1 / 3, 41], 4000))
    x = np.float32(
        divisor * np.round(10 ** random.uniform(0, 5, 4000)) * random.choice([-1, 1], 4000)
    )
    found = remainders.run(x=x, divisor=divisor)
    np.testing.assert_allclose(found, np.fmod(x, divisor), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: converters.blend(x, GREY, "Multiply"), "multiply"),
        (lambda x: converters.map_range(x, interpolation="ease"), "smoothstep"),
        (lambda x: converters.mapping(Vec3(x), kind="uv"), "texture"),
        (lambda x: converters.separate_color(x, "lab"), "hsl"),
        (lambda x: converters.color_ramp(x, [(0, GREY), (1, GREY)]), "Lookup"),
    ],
)
def test_a_wrong_mode_or_table_says_what_is_right(mistake, message):
    @kernel
    def wrong(sh, x: Float, out: Output[Vec3]):
        out[0] = Vec3(mistake(x))

    with pytest.raises(ShadeloomError, match=message):
        wrong.program()
