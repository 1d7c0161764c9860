"""Structs, functions, arrays and matrices, run on wgpu against numpy."""

import sys
import textwrap
from typing import Generic, Self, TypeVar

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.language import evaluate, source_of

from shadeloom import *
from shadeloom.edsl.errors import TypeMismatch

T, N = TypeVar("T"), TypeVar("N")
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-20, 20, 40) / 4
V = RANDOM.integers(-20, 20, (40, 3)) / 4
INDICES = np.arange(-3, 9)


def script(text, file="<Text>"):
    names = {}
    exec(compile("from shadeloom import *\n" + textwrap.dedent(text), file, "exec"), names)
    return names


@struct
class Complex:  # noqa: PLW1641 (a struct is never hashed)
    re: Float
    im: Float = 0.0

    def __add__(self, other: "Complex") -> "Complex":
        return Complex(self.re + other.re, self.im + other.im)

    def __mul__(self, other: Self) -> Self:
        return Complex(
            self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re
        )

    def __rmul__(self, factor: Float):
        return Complex(self.re * factor, self.im * factor)

    def __neg__(self):
        return -1 * self

    def __eq__(self, other: Self) -> Bool:
        return (self.re == other.re) & (self.im == other.im)

    def power(self, sh, count: Int):
        sh.result = var(Complex(1))
        with sh.for_(count):
            sh.result *= self
        return sh.result

    def conjugate_in_place(self: InOut[Self]):
        self.value.im = -self.value.im

    @property
    def parts(self):
        return Vec2(self.re, self.im)

    @classmethod
    def imaginary(cls, im):
        return cls(0, im)


def test_methods_and_operators():
    def shade(sh, v):
        sh.z = var(Complex(v.x, im=v.y))
        sh.z += Complex.imaginary(1)
        sh.z.conjugate_in_place()
        return (-(v.z * sh.z).power(3)).parts, sh.z != Complex(v.x, -2)

    parts, differs = evaluate(shade, (Vec3, V))
    z = np.conj(V[:, 0] + 1j * (V[:, 1] + 1))
    assert_allclose(parts[:, 0] + 1j * parts[:, 1], -((V[:, 2] * z) ** 3), rtol=1e-5)
    assert_array_equal(differs, V[:, 1] != 1)
    assert "fn Complex_mul(" in source_of(shade, Vec3)


GENERIC = """
    @struct
    class Stack{header}:
        items: Array[T, N]
        count: Int = 0

        def pushed(self, sh, item: T) -> "Stack[T, N]":
            sh.stack = var(self)
            sh.stack.items[self.count] = item
            sh.stack.count += 1
            return sh.stack

    @function
    def total{variables}(sh, stack: Stack[T, N], start: T) -> T:
        sh.sum = var(start)
        with sh.for_(stack.count) as i:
            sh.sum += stack.items[i]
        return sh.sum

    def shade(sh, v):
        vectors = Stack[Vec3, 4](Array[Vec3, 4]()).pushed(v).pushed((1, 2, 3))
        numbers = Stack(Array([v.x, v.y, v.z]), 2).pushed(7)
        return total(vectors, 1), total(numbers, 1)
"""
OLD_STYLE = """
    from typing import Generic, TypeVar
    T, N = TypeVar("T"), TypeVar("N")
""" + GENERIC.format(header="(Generic[T, N])", variables="")
NEW_STYLE = GENERIC.format(header="[T, N]", variables="[T, N]")
needs_312 = pytest.mark.skipif(sys.version_info < (3, 12), reason="PEP 695")


@pytest.mark.parametrize("future", ["", "from __future__ import annotations\n"])
@pytest.mark.parametrize(
    "text", [pytest.param(OLD_STYLE, id="old"), pytest.param(NEW_STYLE, id="new", marks=needs_312)]
)
def test_generic_structs_in_a_script_with_no_file(text, future):
    names = {}
    exec(f"{future}from shadeloom import *\n{textwrap.dedent(text)}", names)
    vectors, numbers = evaluate(names["shade"], (Vec3, V))
    assert_array_equal(vectors, V + np.array([2, 3, 4]))
    assert_array_equal(numbers, V[:, 0] + V[:, 1] + 8)


def test_quoted_annotations_see_local_names():
    @struct
    class Program:
        size: "Float"

    @kernel
    def sizes(sh, given: "Buffer[Program]", out: "Output[Float]"):
        out[thread_index()] = given[thread_index()].size

    assert sizes.run(given=[Program(2), Program(3)]).tolist() == [2, 3]


def test_nested_structs_with_defaults_and_inheritance(runner):
    @struct
    class Ball:
        center: Vec3 = (1, 2, 3)
        radius: Float = 1

    @struct
    class Lamp(Ball):
        on: Bool = True

    @struct
    class Scene:
        balls: Array[Ball, 2] = (Ball(), Ball(radius=5))
        lamp: Lamp = Lamp()

    def shade(sh, x):
        sh.scene = var(Scene())
        sh.scene.balls[Int(x > 0)].center.zx = x, -x
        sh.scene.lamp = sh.scene.lamp.replace(on=x > 1)
        sh.scene.lamp.radius *= 4
        return sh.scene

    scene = evaluate(shade, (Float, X), backend=runner)
    centers = np.tile([1.0, 2, 3], (len(X), 2, 1))
    centers[np.arange(len(X)), (X > 0) * 1] = np.stack([-X, X * 0 + 2, X], axis=1)
    assert_array_equal(scene["balls"]["center"], centers)
    assert (scene["balls"]["radius"] == [1, 5]).all() and (scene["lamp"]["radius"] == 4).all()
    assert_array_equal(scene["lamp"]["on"], X > 1)


def test_tuples_defaults_keywords_and_in_out():
    @function
    def ordered(sh, a: Float, b: Float = 0.5, *, gain: Float = 1) -> tuple[Float, Float]:
        with sh.if_(a > b):
            sh.return_(b * gain, a)
        return a * gain, b

    @function
    def swap(sh, a: InOut[T], b: InOut[T]):
        a.value, b.value = b.value, a.value

    @function
    def rotate(sh, v: InOut[Vec3]) -> Float:
        swap(v.value.x, v.value.y)
        swap(v.value[1], v.value[2])
        return v.value.x

    def shade(sh, v):
        sh.low, sh.high = ordered(v.x, gain=2)
        sh.v, sh.w = var(v), var(Vec3)
        swap(sh.v, sh.w)
        return sh.low, sh.high, sh.w.x + rotate(sh.w) * 100, sh.w, sh.v

    low, high, mixed, w, v = evaluate(shade, (Vec3, V))
    assert_array_equal(low, np.minimum(V[:, 0], 0.5) * 2)
    assert_array_equal(high, np.maximum(V[:, 0], 0.5))
    assert_array_equal(mixed, V[:, 0] + V[:, 1] * 100)
    assert_array_equal(w, V[:, [1, 2, 0]])
    assert not v.any()


def test_a_function_is_emitted_once_for_each_specialisation_and_only_if_used():
    @function
    def unused(x: Float):
        return x

    @function
    def scaled(sh, x, times: int = 2):
        return x if times == 0 else scaled(x + x, times - 1)

    def shade(sh, v):
        return scaled(v) + scaled(v.x) + scaled(v.y) + scaled(v.z, 1)

    assert_array_equal(evaluate(shade, (Vec3, V)), V * 4 + (V @ [4, 4, 2])[:, None])
    source = source_of(shade, Vec3)
    assert source.count("fn scaled") == 6 and "unused" not in source


def test_type_variables_keep_their_constraints_and_follow_buffers():
    Real = TypeVar("Real", Float, Vec2)

    @function
    def twice(x: Real) -> Real:
        return x * 2

    @function
    def first_or(values: Buffer[T], other: T) -> T:
        return select(values.count > 0, values[0], other)

    @kernel
    def use(sh, values: Buffer[Float], out: Output[Float]):
        out[0] = twice(3) + first_or(values, 1)

    assert use.run(values=[], grid=1).tolist() == [7]
    with pytest.raises(TraceError, match="x of twice"):
        source_of(lambda sh, v: twice(v), Vec3)


@pytest.mark.parametrize("length", [6, 300, 1000])
def test_tables_read_the_nearest_element(length, runner):
    rows = np.arange(length * 3.0).reshape(-1, 3)
    table = constant([Vec3(row) for row in rows], "rows")
    indices = np.r_[INDICES, length - 1, length]
    got, last = evaluate(
        lambda sh, i: (table[i], table[-1] * constant(2.0)), (Int, indices), backend=runner
    )
    assert_array_equal(got, rows[indices.clip(-length, length - 1)])
    assert (last == rows[-1] * 2).all()


def test_stores_out_of_range_are_dropped(runner):
    def shade(sh, i):
        sh.cells = var(Array[Array[Int, 2], 4])
        sh.cells[i // 2][i % 2] += 5
        sh.v = var(IVec3(1, 2, 3))
        sh.v[i] = 9
        return sh.cells, sh.v, IVec3(4, 5, 6)[i]

    def names_item(count):
        return (INDICES[:, None] == np.arange(count)) | (INDICES[:, None] == np.arange(-count, 0))

    cells, v, read = evaluate(shade, (Int, INDICES), backend=runner)
    assert_array_equal(cells.reshape(-1, 8), 5 * names_item(8))
    assert_array_equal(v, np.where(names_item(3), 9, [1, 2, 3]))
    assert_array_equal(read, np.array([4, 5, 6])[INDICES.clip(-3, 2)])


@pytest.mark.parametrize(("matrix", "vector"), [(Mat2, Vec2), (Mat3, Vec3), (Mat4, Vec4)])
def test_matrices_are_numpys(matrix, vector, backend):
    size = len(vector())
    a, b = RANDOM.uniform(-1, 1, (2, 9, size, size)) + 3 * np.eye(size)
    v = RANDOM.uniform(-1, 1, (9, size))

    def shade(sh, a, b, v):
        sh.m = var(a)
        sh.m[0, 1] = 7
        sums = 2 * a - b + matrix()
        return a @ b, a @ v, v @ a, a.inverted(), a.determinant(), a.transposed(), sums, sh.m

    stored = a.copy()
    stored[:, 0, 1] = 7
    products = a @ b, np.einsum("nij,nj->ni", a, v), np.einsum("ni,nij->nj", v, a)
    others = np.linalg.inv(a), np.linalg.det(a), a.transpose(0, 2, 1), 2 * a - b + np.eye(size)
    results = evaluate(shade, (matrix, a), (matrix, b), (vector, v), backend=backend)
    for got, expected in zip(results, (*products, *others, stored), strict=True):
        assert_allclose(got, expected, rtol=1e-5, atol=1e-5)
    assert_allclose(matrix(a[0]).inverted().plain(), np.linalg.inv(a[0]), atol=1e-5)


def test_shaders_span_files(tmp_path, monkeypatch):
    (tmp_path / "first_shapes.py").write_text(
        "from shadeloom import *\n@function\ndef size(x: Float): return x + 1"
    )
    (tmp_path / "second_shapes.py").write_text(
        "from shadeloom import *\nimport first_shapes\n"
        "@function\ndef size(x: Float): return first_shapes.size(x) * 2"
    )
    monkeypatch.syspath_prepend(tmp_path)
    import first_shapes
    import second_shapes

    def shade(sh, x):
        return second_shapes.size(x) + first_shapes.size(x)

    assert_array_equal(evaluate(shade, (Float, X)), (X + 1) * 3)
    assert source_of(shade, Float).count("fn size") == 2


def test_reserved_and_non_ascii_names():
    names = script("""
        @struct
        class array:
            ref: Float
            größe: Float
            _: Float = 1
            __x__: Float = 2

        @function
        def select_(sh, fn: Float, params: Float, 半径: Float) -> Float:
            sh.let, sh.θ, sh.色, sh.__t, sh.f32, sh.thread = fn, params, 半径, 1.0, 2.0, 3.0
            sh.max = max(sh.let, sh.θ)
            return sh.max + max(sh.色, 0) + sh.__t * sh.f32 * sh.thread + Float(thread_index())

        @kernel
        def loop(sh, target: Buffer[array], filter: Float, thread_index_: Output[Float]):
            sh.select_ = target[0]
            thread_index_[thread_index()] = select_(sh.select_.ref, sh.select_.größe, filter)
    """)
    kernel_ = names["loop"]
    assert kernel_.run(target=[names["array"](1, 2)], filter=10, grid=2).tolist() == [18, 19]
    assert "let theta = " in kernel_.program().source and kernel_.program().source.isascii()


def test_a_generic_struct_checks_its_lengths():
    @struct
    class Words(Generic[N]):
        items: Array[Int, N]

        def __add__(self, other: "Words[N]"):
            return self.items[0] + other.items[0]

    with pytest.raises(TraceError, match=r"must be Words\[2\], not a traced Words\[3\]"):
        source_of(lambda sh, i: Words(Array(i, i)) + Words(Array(i, i, i)), Int)


def test_a_buffer_refuses_an_index_that_is_written_to_count_from_the_end():
    @kernel
    def reverse(given: Buffer[Int], out: Output[Int]):
        out[thread_index()] = given[-thread_index()]

    with pytest.raises(TypeMismatch, match="add its count to it"):
        reverse.program()
