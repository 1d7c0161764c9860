"""Baking, skipping and resuming, with real child processes."""

import json
import os
import signal

import psutil
import pytest
from batches import (
    PAINT,
    batch,
    caught_at_gate,
    close_gate,
    has_ended,
    report,
    started,
    statuses,
    until,
    write_jobs,
)
from PIL import Image

from shadeloom.cli.main import main

SMALL = ["--size=8", "--samples=1", "--margin=0"]


def test_only_what_changed_is_baked_again(tmp_path, monkeypatch, capsys):
    for name in ("same", "script", "user/materials/mine"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.py").write_text(PAINT)
    monkeypatch.setenv("SHADELOOM_PRESETS", str(tmp_path / "user"))
    (tmp_path / "imports.py").write_text(f"import helper\n{PAINT}")
    (tmp_path / "reads.py").write_text(f"open('table.txt').close()\n{PAINT}")
    for name in ("helper.py", "table.txt"):
        (tmp_path / name).touch()
    direct = ["bake", "plane", "--material", str(tmp_path / "same.py"), *SMALL, "-o"]
    assert main([*direct, str(tmp_path / "model.gltf")]) == 0
    jobs = [f'material = "{name}"' for name in ("same.py", "script.py", "imports.py", "mine")]
    jobs += ['material = "reads.py"', 'material = "reads.py"', 'input = "model.gltf"']
    jobs += ['output = "cut.glb"', 'output = "maps"', 'output = "record.glb"', "set.tone = 0.1"]
    write_jobs(tmp_path, *jobs)
    assert batch(tmp_path) == ["baked"] * 11
    assert main([*direct, str(tmp_path / "direct.glb")]) == 0
    assert (tmp_path / "direct.glb").read_bytes() == (tmp_path / "baked/plane.glb").read_bytes()
    for path in tmp_path.rglob("*"):
        os.utime(path)
    assert batch(tmp_path) == ["unchanged"] * 11

    for name in ("script.py", "helper.py", "user/materials/mine.py", "table.txt", "model.bin"):
        with (tmp_path / name).open("a") as file:
            file.write("\n")
    cut = tmp_path / "baked/cut.glb"
    cut.write_bytes(cut.read_bytes()[:-1] + b"?")
    next((tmp_path / "baked/maps").glob("*.png")).unlink()
    for record in (tmp_path / "baked/.shadeloom").glob("*.json"):
        if "record.glb" in record.read_text():
            record.write_text(record.read_text()[:99])
    write_jobs(tmp_path, *jobs[:-1], "set.tone = 0.2")
    assert batch(tmp_path) == ["unchanged", *["baked"] * 10]

    jobs = write_jobs(tmp_path, jobs[0])

    def verdict(*options):
        capsys.readouterr()
        assert main(["batch", jobs, "--dry-run", *options]) == 0
        return capsys.readouterr().out[:10].strip()

    assert (verdict(), verdict("--force")) == ("unchanged", "to bake")
    version = json.dumps(report(tmp_path)["shadeloom"])
    for record in (tmp_path / "baked/.shadeloom").glob("*.json"):
        record.write_text(record.read_text().replace(version, '"0.0.1"'))
    assert verdict() == "to bake"


def test_a_blends_images_tiles_and_libraries_count_as_inputs(tmp_path, scene, capsys):
    import bpy
    from support.blender_scenes import add, coordinate_material

    for name in ("wood.png", "tile.1001.png"):
        Image.new("RGB", (2, 2)).save(tmp_path / name)
    bpy.data.libraries.write(library := str(tmp_path / "library"), {coordinate_material()})
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.materials = ["Generated"]
    add("plane").data.materials.append(wanted.materials[0])
    for name, source in (("wood.png", "FILE"), ("tile.1001.png", "TILED")):
        image = bpy.data.images.load(str(tmp_path / name))
        image.source, image.use_fake_user = source, True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "good.blend"))
    (tmp_path / "bad.blend").write_bytes((tmp_path / "good.blend").read_bytes()[:40])
    assert main(["batch", str(tmp_path), "--no-pictures", *SMALL]) == 1
    assert statuses(tmp_path) == ["failed", "baked"]
    assert "cannot open" in report(tmp_path)["jobs"][0]["error"]

    def is_skipped():
        capsys.readouterr()
        main(["batch", str(tmp_path), "--dry-run", *SMALL])
        return "unchanged good.glb" in capsys.readouterr().out

    for name in ("good.blend", "library", "wood.png", "tile.1001.png", "tile.1002.png"):
        assert is_skipped()
        path = tmp_path / name
        before = path.read_bytes() if path.exists() else None
        path.write_bytes(b"other")
        assert not is_skipped(), name
        path.unlink() if before is None else path.write_bytes(before)


def test_bad_jobs_do_not_stop_the_others(tmp_path, capsys):
    (tmp_path / "broken.glb").write_text("glTF")
    (tmp_path / "crashes.py").write_text("import os\nos.abort()")
    (tmp_path / "talks.py").write_text(f"import sys\nprint('{{}}')\nsys.stdin.read()\n{PAINT}")
    jobs = 'material = "crashes.py"', 'input = "broken.glb"', 'input = "absent.glb"', "set.x = 1"
    write_jobs(tmp_path, *jobs, 'material = "talks.py"')
    assert batch(tmp_path, "--workers=2", status=1) == [*["failed"] * 4, "baked"]
    found = report(tmp_path)
    assert found["status"] == "failed"
    assert found["counts"] == {"baked": 1, "unchanged": 0, "failed": 4, "pending": 0}
    causes = "its process crashed", "cut short", "there is no file", "no parameter 'x'"
    assert all(cause in job["error"] for cause, job in zip(causes, found["jobs"], strict=False))
    assert found["jobs"][-1]["files"] == ["plane_3.glb"]
    assert "[5/5] " in capsys.readouterr().err


def test_a_job_that_hangs_is_killed(tmp_path):
    close_gate(tmp_path)
    write_jobs(tmp_path, 'material = "gated.py"', 'input = "absent.glb"')
    assert batch(tmp_path, "--timeout=8", status=1) == ["failed"] * 2
    hung, following = report(tmp_path)["jobs"]
    assert "longer than --timeout" in hung["error"] and "there is no file" in following["error"]
    assert not psutil.pid_exists(int((tmp_path / "waiting").read_text()))


@pytest.mark.posix
def test_a_stopped_batch_leaves_no_process_and_goes_on(tmp_path, capsys):
    jobs = write_jobs(tmp_path, "", 'material = "gated.py"', "")
    for how, status, state in [
        (signal.SIGINT, 130, "interrupted"),
        (signal.SIGKILL, -signal.SIGKILL, "running"),
    ]:
        close_gate(tmp_path)
        with started("-m", "shadeloom", "batch", jobs, "--no-pictures", "--force") as process:
            child = caught_at_gate(tmp_path)
            family = [child, *child.children(recursive=True)]
            assert main(["batch", jobs]) == 1
            assert "another batch is writing" in capsys.readouterr().err
            process.send_signal(how)
            assert process.wait() == status
        until(lambda family=family: all(map(has_ended, family)))
        assert len(family) > 1 and report(tmp_path)["status"] == state
    assert batch(tmp_path) == ["unchanged", "baked", "baked"]
