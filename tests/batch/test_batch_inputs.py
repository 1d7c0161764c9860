"""A job is skipped only if all of its inputs are known."""

import json
import sqlite3
from contextlib import closing

import pytest
from batches import PAINT, batch, report, write_jobs
from support.command import texel

from shadeloom.cli.batch import hidden_inputs
from shadeloom.loading.presets import preset_files

TONES = {
    "globs": "import glob\nTONE = len(glob.glob('*.dat'))",
    "queries": "from data.base import TONE",
    "looks": "from pathlib import Path\nTONE = Path('new.dat').exists()",
    "environ": "import os\nTONE = os.environ.get('TONE', 0)",
    "updates": "TONE = open('tone.txt', 'r+').read()",
    "reads": "from pathlib import Path\nTONE = Path(__file__).with_name('tone.txt').read_text()",
}
QUERY = "import sqlite3\n(TONE,) = sqlite3.connect('a.db').execute('select x from t').fetchone()"


def test_a_change_of_any_input_reaches_the_maps(tmp_path, monkeypatch):
    def change_database(script):
        with closing(sqlite3.connect(tmp_path / "a.db")) as database:
            database.executescript(script)

    def blues():
        maps = (next((tmp_path / "baked" / name).glob("*base_color.png")) for name in TONES)
        return [texel(path)[2] for path in maps]

    for name, code in TONES.items():
        (tmp_path / f"{name}.py").write_text(code + PAINT.replace("y, tone", "y, float(TONE)"))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/base.py").write_text(QUERY)
    (tmp_path / "tone.txt").write_text("0")
    change_database("create table t(x); insert into t values (0)")
    write_jobs(tmp_path, *(f'material = "{name}.py"\noutput = "{name}/"' for name in TONES))
    batch(tmp_path)
    assert blues() == [0] * 6
    assert "base.py imports sqlite3" in report(tmp_path)["jobs"][1]["notes"][-1]
    assert batch(tmp_path) == ["baked"] * 4 + ["unchanged"] * 2

    for path in (tmp_path / "baked/.shadeloom").glob("*.json"):  # as 0.1.0 wrote them
        record = json.loads(path.read_bytes())
        del record["hidden_input"]
        path.write_text(json.dumps(record))
    assert batch(tmp_path) == ["baked"] * 4 + ["unchanged"] * 2

    (tmp_path / "new.dat").touch()
    (tmp_path / "tone.txt").write_text("1")
    change_database("update t set x = 1")
    monkeypatch.setenv("TONE", "1")
    batch(tmp_path)
    assert blues() == [255] * 6


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f():\n    import subprocess", "imports subprocess"),
        ("from urllib.request import urlopen", "imports urllib"),
        ("import time", "imports time"),
        ("from os.path import isfile as there", "uses isfile"),
        ("from os import *", "uses *"),
        ("from PIL import ImageFont", "uses ImageFont"),
        ("__import__('glob')", "uses __import__"),
        ("import os\nfrom shadeloom import *\nopen(os.path.join(os.path.dirname(x), 'a'))", None),
        ("import numpy as np\nfrom pathlib import Path\nnp.load(Path(x).with_suffix('.a'))", None),
    ],
)
def test_what_counts_as_a_hidden_input(source, cause):
    assert hidden_inputs.in_source(source) == cause


def test_no_preset_has_a_hidden_input():
    assert hidden_inputs.in_files([str(path) for _, path in preset_files().values()]) is None


def test_a_blends_own_code_and_caches_are_hidden_inputs(tmp_path, scene):
    import bpy
    from support.blender_scenes import add

    plane, text = add("plane"), bpy.data.texts.new("tones.py")
    for name in ("plain", "text", "cloth"):
        text.from_string("import glob" if name == "text" else PAINT)
        if name == "cloth":
            plane.modifiers.new("Cloth", "CLOTH")
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / f"{name}.blend"))
    write_jobs(tmp_path, 'input = ["plain.blend", "text.blend", "cloth.blend"]')
    batch(tmp_path, "--trust-scripts")
    assert batch(tmp_path, "--trust-scripts") == ["unchanged", "baked", "baked"]
