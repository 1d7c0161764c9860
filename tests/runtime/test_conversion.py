"""What a user passes loses nothing but precision, or is refused with the reason."""

import re

import numpy as np
import pytest

from shadeloom.edsl.program import Layout
from shadeloom.runtime.convert import convert
from shadeloom.runtime.errors import BadArgument

FLOAT = Layout("Float", "f32")
INT = Layout("Int", "i32")
UINT = Layout("UInt", "u32")
BOOL = Layout("Bool", "bool")
HALF = Layout("Half", "f16")
BYTE = Layout("Byte", "unorm8")
VEC2 = Layout("Vec2", "f32", (2,))
DISC = Layout("Disc", fields=(("center", VEC2), ("id", INT)))


@pytest.mark.parametrize(
    ("layout", "value", "expected"),
    [
        (FLOAT, [0.1, 3, np.inf, np.nan, 1e-60], np.float32([0.1, 3, np.inf, np.nan, 0])),
        (FLOAT, np.arange(6, dtype=">f4")[::2], np.float32([0, 2, 4])),
        (FLOAT, range(2), np.float32([0, 1])),
        (INT, np.int64([-(2**31), 2**31 - 1]), np.int32([-(2**31), 2**31 - 1])),
        (UINT, [0, 2**32 - 1], np.uint32([0, 2**32 - 1])),
        (BOOL, [0, 1], np.array([False, True])),
        (BYTE, [0.0, 0.5, 1.0], np.uint8([0, 128, 255])),
        (BYTE, np.uint8([1, 200]), np.uint8([1, 200])),
        (Layout("Short", "unorm16"), np.float16([1, 0.25]), np.uint16([65535, 16384])),
        (INT, [], np.int32([])),
        (VEC2, [], np.empty((0, 2), np.float32)),
    ],
)
def test_numbers_convert(layout, value, expected):
    np.testing.assert_array_equal(convert("x", layout, value, 1), expected, strict=True)


@pytest.mark.parametrize(
    "value",
    [
        [{"center": (1, 2), "id": 3}, {"id": 6, "center": np.array([4.0, 5.0])}],
        {"id": np.array([3, 6]), "center": [(1, 2), (4, 5)]},
        np.array([(3, (1, 2)), (6, (4, 5))], [("id", "i8"), ("center", "f8", 2)]),
    ],
    ids=["dicts", "columns", "fields in another order"],
)
def test_struct_fields_are_matched_by_name(value):
    discs = convert("x", DISC, value, 1)
    assert discs.dtype == np.dtype([("center", "f4", 2), ("id", "i4")])
    assert (discs["center"].tolist(), discs["id"].tolist()) == ([[1, 2], [4, 5]], [3, 6])


@pytest.mark.parametrize(
    ("layout", "value", "message"),
    [
        (INT, [1.0], "x must be integers, not float64"),
        (INT, [2**31], "x must be from -2147483648 to 2147483647, not 2147483648"),
        (UINT, [3, -1], "x must be from 0 to 4294967295, not -1"),
        (UINT, [2**70], "x must be in the range of UInt"),
        (FLOAT, [np.inf, 1e39], "x must be within ±3.4028e+38, not 1e+39"),
        (HALF, [70000], "x must be within ±65504, not 70000"),
        (FLOAT, [True], "x must be Float numbers, not bool"),
        (FLOAT, ["1"], "x must be Float numbers, not str"),
        (FLOAT, [1.0, None], "x must be Float numbers, not NoneType"),
        (FLOAT, np.array([1j]), "x must be Float numbers, not complex128"),
        (BOOL, [2], "x must be from 0 to 1, not 2"),
        (BOOL, [1.0], "x must be booleans, not float64"),
        (BYTE, [0.5, 255.0], "x must be from 0 to 1, not 255.0"),
        (BYTE, [np.nan], "x must be from 0 to 1, not nan"),
        (BYTE, np.int64([0, 1]), "x must be floats or uint8, not int64"),
        (FLOAT, 1.0, "x must be of shape (n,), not one number"),
        (VEC2, np.zeros((2, 3)), "x must be of shape (n, 2), not of shape (2, 3)"),
        (VEC2, [(1, 2), (3,)], "x must be of shape (n, 2), not ragged"),
        (DISC, np.zeros((2, 3)), "x must be Disc structs"),
        (DISC, [{"center": (1, 2)}], "x's fields must be center, id, not center"),
        (DISC, [{"center": (1, 2), "id": 0.5}], "x.id must be integers"),
        (DISC, {"center": np.zeros((2, 2)), "id": [1]}, "x.id must be of shape (2,), not"),
    ],
)
def test_anything_else_is_refused(layout, value, message):
    with pytest.raises(BadArgument, match=re.escape(message)):
        convert("x", layout, value, 1)
