"""Named sets of a source's values, saved in Blender's presets folder."""

import json
from pathlib import Path

import bpy
import pytest
from support.sidebar import (
    SCRIPT,
    new_text,
    plane_with,
    source,
    values,
)

from shadeloom.addon.scripting import controls, parameter_sets

pytestmark = pytest.mark.usefixtures("addon")


def test_saved_values_are_versioned_data_in_the_presets_folder(tmp_path):
    plane_with("rusty_paint", "wear=0.25; paint=1,0,0; seed=3")
    bpy.ops.shadeloom.save_values(name="Red")
    (folder,) = bpy.utils.preset_paths("shadeloom/rusty_paint")
    stored = json.loads((path := Path(folder, "Red.json")).read_text())
    assert stored["version"] == 1 and stored["values"]["paint"] == [1, 0, 0]
    bpy.ops.shadeloom.reset_values()
    bpy.ops.shadeloom.load_values(filepath=str(path))
    assert (values()["wear"], values()["seed"], values()["paint"][0]) == (0.25, 3, 1)
    for content, message in (
        ({"version": 2, "values": {}}, "newer"),
        ({"version": 1, "values": {"seed": 5, "wear": 9}}, "wear must be"),
        ([], "not a set"),
    ):
        (tmp_path / "bad.json").write_text(json.dumps(content))
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.shadeloom.load_values(filepath=str(tmp_path / "bad.json"))
    assert values()["seed"] == 3
    bpy.ops.shadeloom.save_values(name="Red", remove_name=True)
    assert not path.exists()


def wear_of(name):
    bpy.ops.shadeloom.load_values(filepath=name)
    return values()["wear"]


def save_wear(name, wear):
    controls.assign(source(), {"wear": wear})
    bpy.ops.shadeloom.save_values(name=name)


def test_sets_of_similar_names_stay_apart():
    plane_with("rusty_paint")
    names = ["rust+", "rust-", "rust", "Rust", "rust_2", "काला", "काली", "?", "!"]
    for number, name in enumerate(names * 2):
        save_wear(name, number / 32)
    assert [wear_of(name) for name in names] == [number / 32 for number in range(9, 18)]
    (folder,) = map(Path, bpy.utils.preset_paths("shadeloom/rusty_paint"))
    assert len({path.name.casefold() for path in folder.iterdir()}) == len(names)
    bpy.ops.shadeloom.save_values(name="rust+", remove_name=True)
    listed = [each.name for each in parameter_sets.sets_in(folder, source())]
    assert sorted(listed) == sorted(names[1:])
    with pytest.raises(RuntimeError, match="no set"):
        wear_of("rust+")


def test_sets_that_hold_no_name_open_and_are_replaced_only_by_their_own():
    plane_with("rusty_paint")
    folder = Path(bpy.utils.user_resource("SCRIPTS"), "presets/shadeloom/rusty_paint")
    folder.mkdir(parents=True)
    for stem in ("rust", "Old_Red"):
        (folder / f"{stem}.json").write_text('{"version": 1, "values": {"wear": 0.75}}')
    assert wear_of("rust+") == wear_of("Old Red") == 0.75
    save_wear("rust-", 0.25)
    save_wear("Old Red", 0.5)
    assert [wear_of(name) for name in ("rust", "rust-", "Old Red")] == [0.75, 0.25, 0.5]
    assert len(list(folder.iterdir())) == 3


def test_scripts_of_similar_names_keep_their_own_sets():
    for name in ("tint+.py", "tint-.py"):
        new_text(SCRIPT, name)
        plane_with(f"text:{name}")
        bpy.ops.shadeloom.save_values(name="A")
    (folder,) = map(Path, bpy.utils.preset_paths("shadeloom/tint"))
    assert len(list(folder.iterdir())) == 2
    assert [each.path.name for each in parameter_sets.sets_in(folder, source())] == ["A_2.json"]
