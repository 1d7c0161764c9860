"""A batch shares its folder with people and with other bakes."""

import json
import re
import shutil

from batches import PAINT, batch, write_jobs

from shadeloom.cli.main import main
from shadeloom.files.writing import write_files

DIES_WHILE_WRITING = """
import os
from pathlib import Path
from shadeloom.files.writing import write_files

def files():
    yield Path("baked/half.glb"), b"half"
    os._exit(1)

write_files(files())
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".shadeloom")


def test_a_persons_files_stay(tmp_path, capsys):
    jobs, folder = write_jobs(tmp_path, ""), tmp_path / "baked"
    theirs = dict.fromkeys(["index.html", "report.json", "plane.glb", "thumbnails"], b"{}")
    write_files({folder / name: content for name, content in theirs.items()})
    for status in ("baked", "unchanged"):
        assert main(["batch", jobs, "--no-pictures"]) == 0
        assert json.loads((folder / "report_2.json").read_bytes())["jobs"][0]["status"] == status
    assert {name: (folder / name).read_bytes() for name in theirs} == theirs
    assert names(folder) == sorted([*theirs, "index_2.html", "report_2.json", "plane_2.glb"])
    assert 'href="report_2.json"' in (folder / "index_2.html").read_text()
    assert f"see {folder / 'index_2.html'}" in capsys.readouterr().out


def test_its_own_output_is_replaced_until_someone_edits_the_sheet(tmp_path):
    write_jobs(tmp_path, "")
    batch(tmp_path)
    folder, sheet = tmp_path / "baked", tmp_path / "baked/index.html"
    sheet.write_text(re.sub(r'<meta name="generator".*\n', "", sheet.read_text()))  # as in 0.1.0
    shutil.rmtree(folder / ".shadeloom")
    assert batch(tmp_path) == ["baked"]
    assert names(folder) == ["index.html", "plane.glb", "report.json"]
    sheet.write_text(edited := sheet.read_text().replace("<h1>", "<h1>For review: "))
    batch(tmp_path)
    assert sheet.read_text() == edited and "index_2.html" in names(folder)


def test_only_the_drafts_of_dead_processes_go(tmp_path):
    (tmp_path / "dies.py").write_text(DIES_WHILE_WRITING + PAINT)
    write_jobs(tmp_path, 'material = "dies.py"')

    def files_of_another_bake():
        yield tmp_path / "baked/other.glb", b"whole"
        assert batch(tmp_path, status=1) == ["failed"]

    write_files(files_of_another_bake())
    assert (tmp_path / "baked/other.glb").read_bytes() == b"whole"
    assert names(tmp_path / "baked") == ["index.html", "other.glb", "report.json"]
