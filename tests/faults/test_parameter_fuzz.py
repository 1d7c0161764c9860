"""Whatever is typed or saved as parameters ends in values that a shader takes, or in a refusal."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from shadeloom.edsl.errors import ShadeloomError
from shadeloom.loading.resolve import load_text
from shadeloom.loading.values import parse_assignments, parse_size
from shadeloom.runtime.uniforms import scalars

SCRIPT = """from shadeloom import *

@struct
class Ball:
    center: Vec3
    count: Int

@material
def every(sh, s: Surface, wear: Float = param(0.5, min=0, max=1), gain: Float = 1.0, n: Int = 1,
          seed: UInt = 1, flip: Bool = False, paint: Color = (1, 1, 1), shift: Vec2 = (0, 0),
          cell: IVec2 = (0, 0), ball: Ball = Ball((0, 0, 0), 1)) -> PBR:
    return PBR(roughness=wear)
"""
seeded = settings(derandomize=True, max_examples=120, database=None, deadline=None)

names = st.sampled_from("wear gain n seed flip paint shift cell ball other".split())
numbers = st.floats() | st.integers() | st.sampled_from([0, 1, 0.5, 2**31, 2**32, 3.4028235e38])
vectors = st.lists(numbers, min_size=2, max_size=3)
data = st.recursive(
    numbers | vectors | st.booleans() | st.none() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.fixed_dictionaries({"center": vectors | inner, "count": inner})
    ),
    max_leaves=4,
)
odd = st.sampled_from(["#c83", "1_0", "9" * 5000, "[" * 5000, "\ud800", "\0", "1e999", "²", ""])
texts = data.map(json.dumps) | odd | st.text(max_size=6)
assignments = st.lists(st.tuples(names | odd, texts).map("=".join) | texts, min_size=1, max_size=2)


def assert_result_or_refusal(material, read):
    try:
        values = read()
    except ShadeloomError as error:
        message = str(error)
    else:
        for each in material.parameters:
            scalars(each, values.get(each.name, each.default))
        return
    assert len(message) < 400 and message.isprintable(), message[:400]


@seeded
@given(assignments)
def test_assignments(typed):
    material = load_text(SCRIPT, "every.py", None)
    assert_result_or_refusal(material, lambda: parse_assignments(material.parameters, typed))
    with suppress(ShadeloomError):
        assert min(parse_size(typed[0])) > 0


def test_an_operators_values_and_saved_sets(addon, tmp_path):
    import bpy
    from support.sidebar import plane_with, source

    from shadeloom.addon.scripting import controls, parameter_sets, sources, trust

    text, path = bpy.data.texts.new("every.py"), tmp_path / "set.json"
    text.from_string(SCRIPT)
    trust.allow(text)
    plane_with("text:every.py")
    material, _ = sources.material("text:every.py")
    sets = st.fixed_dictionaries(
        {"version": st.just(1), "values": st.dictionaries(names, data, max_size=2)}
    )
    damaged = st.fixed_dictionaries(
        {"version": st.integers() | st.text(max_size=2), "values": data}
    )

    @seeded
    @given(assignments, (sets | damaged | data).map(lambda x: json.dumps(x).encode()) | st.binary())
    def check(typed, saved):
        assert_result_or_refusal(material, lambda: sources.parse_values(material, ";".join(typed)))
        path.write_bytes(saved)
        before = controls.numbers(source(), material)
        try:
            parameter_sets.load(source(), path)
        except ShadeloomError:
            assert controls.numbers(source(), material) == before
        assert_result_or_refusal(material, lambda: controls.numbers(source(), material))

    check()
