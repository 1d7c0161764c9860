import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shadeloom.edsl.errors import ShadeloomError
from shadeloom.edsl.program import Layout, Parameter
from shadeloom.loading.values import parse_assignments, parse_size, parse_value

FLOAT, VEC3 = Layout("Float", "f32"), Layout("Vec3", "f32", (3,))
WEAR = Parameter("wear", FLOAT, min=0, max=1)
SCALE = Parameter("scale", FLOAT)
PAINT = Parameter("paint", Layout("Color", "f32", (3,)))
OFFSET = Parameter("offset", VEC3)
COUNT = Parameter("count", Layout("Int", "i32"), min=1)
SEED = Parameter("seed", Layout("UInt", "u32"))
FLIP = Parameter("flip", Layout("Bool", "bool"))
BALL = Parameter("ball", Layout("Ball", fields=(("center", VEC3), ("radius", FLOAT))))
ALL = [WEAR, SCALE, PAINT, OFFSET, COUNT, SEED, FLIP, BALL]
ORANGE = pytest.approx((0.603827, 0.246201, 0.033105), abs=1e-6)  # sRGB bytes 204, 136, 51


@pytest.mark.parametrize(
    ("parameter", "text", "expected"),
    [
        (PAINT, "#c83", ORANGE),
        (PAINT, " #CC8833 ", ORANGE),
        (PAINT, "#0a00ff", pytest.approx((0.00303527, 0, 1))),
        (PAINT, "0.8,0.5,0.2", (0.8, 0.5, 0.2)),
        (PAINT, "(1, 0, 0)", (1, 0, 0)),
        (PAINT, "5.0 2 0", (5, 2, 0)),
        (PAINT, "0.5", (0.5, 0.5, 0.5)),
        (OFFSET, "-1,20,3e2", (-1, 20, 300)),
        (WEAR, "1", 1.0),
        (COUNT, "7", 7),
        (SEED, "4294967295", 2**32 - 1),
        (FLIP, "Off", False),
        (BALL, '{"radius": 2, "center": [0, 1, 0.5]}', {"center": (0, 1, 0.5), "radius": 2}),
    ],
)
def test_a_value_is_read(parameter, text, expected):
    assert parse_value(parameter, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wear=1.5", "wear must be from 0 to 1, not 1.5"),
        ("wear=0,5", "a number, as 0.5"),
        ("scale=nan", "finite"),
        ("scale=1e39", "finite"),
        ("count=0", "at least 1"),
        ("count=2.5", "whole number"),
        ("seed=-1", "from 0 to 4294967295"),
        ("paint=204,136,51", "#cc8833"),
        ("paint=#cc88", "#c83"),
        ("paint=-1,0,0", "#c83"),
        ("paint=", "#c83"),
        ("offset=1,2", "3 numbers"),
        ("flip=maybe", "true or false"),
        ('ball={"radius": 2}', "JSON for a Ball"),
        ("waer=1", "Did you mean 'wear'"),
        ("zzz=1", "The parameters are: ball, count"),
        ("wear", "NAME=VALUE"),
    ],
)
def test_a_bad_value_is_refused_with_the_right_form(text, message):
    with pytest.raises(ShadeloomError, match=message):
        parse_assignments(ALL, [text])


def test_the_last_assignment_wins():
    assert parse_assignments(ALL, ["wear=0", "count = 2", "wear=1"]) == {"wear": 1, "count": 2}


def test_sizes():
    sizes = [parse_size(text) for text in ("2048", "2K", "2048x1024", "1k \u00d7 16")]
    assert sizes == [(2048, 2048), (2048, 2048), (2048, 1024), (1024, 16)]
    for text in ("", "0", "-1", "1.5k", "8x", "8x0", "8x8x8", "9" * 5000):
        with pytest.raises(ShadeloomError, match="2048x1024"):
            parse_size(text)


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.sampled_from(ALL), st.text('0123456789.,-e#cf []{}":nai\u0663\u00b2', max_size=12))
def test_any_text_gives_a_value_that_reads_back_or_a_refusal(parameter, text):
    try:
        value = parse_value(parameter, text)
    except ShadeloomError as error:
        message = str(error)
    else:
        assert parse_value(parameter, str(value)) == value
        return
    assert message.startswith(parameter.name)
