"""docs/operators.md names every operator, argument and choice, and its examples run."""

import ast
import re
from pathlib import Path

import bpy
import pytest
from support.blender_exports import Glb

pytestmark = pytest.mark.usefixtures("addon")

MANUAL = (Path(__file__).parents[2] / "docs/operators.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^#{2,3} `?(.*?)`?\n(.*?)(?=^#|\Z)", MANUAL, re.MULTILINE | re.DOTALL))
FOR_THE_FILE_BROWSER = {"rna_type", "check_existing", "filter_glob", "filter_folder"}


def rows(section):
    """Each argument's meaning and default."""
    found = re.findall(r"^\| (`.*?`) \| (.*?) \|(.*)\|$", section, re.MULTILINE)
    own = {name: rest for names, *rest in found for name in re.findall(r"`(\w+)`", names)}
    words = " ".join(section.split())
    for shared in (
        "Bake arguments",
        "Mesh map arguments",
        "Shipping arguments",
        "Folder arguments",
    ):
        own |= rows(SECTIONS[shared]) if f"the {shared.lower()}" in words else {}
    return own


def signatures():
    """The same for each operator that is one row of a table."""
    found = re.findall(r"^\| `(\w+)\((.*)\)` \| (.*) \|$", MANUAL, re.MULTILINE)
    return {
        name: {
            key: (meaning, " " + default.replace('"', "`") + " ")
            for key, default in re.findall(r"(\w+)=([^,]+)", arguments)
        }
        for name, arguments, meaning in found
    }


def test_every_operator_is_described_as_it_is():
    headings = re.findall(r"^### `(\w+)`", MANUAL, re.MULTILINE)
    described = signatures() | {name: rows(SECTIONS[name]) for name in headings}
    assert sorted(described) == sorted(dir(bpy.ops.shadeloom))
    for name, written in described.items():
        real = getattr(bpy.ops.shadeloom, name).get_rna_type().properties
        assert set(written) == set(real.keys()) - FOR_THE_FILE_BROWSER, name
        for key, (meaning, default) in written.items():
            choices = getattr(real[key], "enum_items", ())
            assert all(f"`{each.identifier}`" in meaning for each in choices), (name, key)
            if literal := re.fullmatch(r" (?:`(.+)`|(-?\d+|True|False)) ", default):
                assert real[key].default == (literal[1] or ast.literal_eval(literal[2])), (
                    name,
                    key,
                )


def test_the_examples_run(tmp_path, capsys):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)), {})
    assert Glb(tmp_path / "cube.glb")["images"]
    assert len({file.read_bytes() for file in (tmp_path / "maps").glob("*base_color*")}) == 3
    assert "Height" in bpy.context.object.data.color_attributes
    assert "shader " in capsys.readouterr().out
