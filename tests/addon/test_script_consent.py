"""A script that came with a .blend file runs only after the user has allowed it."""

import bpy
import pytest
from support.blender_exports import export
from support.sidebar import SCRIPT, bake, new_text, plane_with, red, reopen, settle, source

from shadeloom.addon.scripting import assigned, trust
from shadeloom.cli.main import main
from shadeloom.loading.script import forget_scripts

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def mark(tmp_path):
    """A file that the script makes when it runs."""
    return tmp_path / "ran"


@pytest.fixture(params=["text", "file"])
def received(request, addon, tmp_path, mark):
    """Someone else's file, with a keyframed and baked script, just opened."""
    script = f"{SCRIPT}\nopen({str(mark)!r}, 'w').close()\n"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "theirs.blend"))
    if request.param == "text":
        new_text(script)
    else:
        (tmp_path / "tint.py").write_text(script)
    plane_with("text:tint.py" if request.param == "text" else "//tint.py")
    for frame, source().controls["red"]["value"] in ((11, 1.0), (1, 0.5)):
        source().controls["red"].keyframe_insert('["value"]', frame=frame)
    bake()
    bpy.ops.wm.save_mainfile()
    trust.forget_all()
    forget_scripts()
    mark.unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "theirs.blend"))
    return request.param


def next_session(path):
    reopen(path)
    trust.end_session()
    bpy.ops.wm.open_mainfile(filepath=str(path))


def test_nothing_runs_it_until_it_is_allowed(received, mark, tmp_path):
    settle()
    kept = export(tmp_path / "kept.glb")
    assert (
        kept.texels(kept["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"])[4, 4, 0]
        == 188
    )
    bpy.context.scene.frame_set(11)
    settle()
    bpy.ops.ed.undo_push()
    source().entry = "tint"
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    settle()
    with pytest.raises(RuntimeError, match=r"out of date.*not been allowed"):
        export(tmp_path / "stale.glb")
    bpy.ops.shadeloom.show(baked=False)
    operators = bpy.ops.shadeloom
    for attempt in (
        bake,
        operators.emit,
        operators.use_source_in_cycles,
        lambda: operators.save_values(name="A"),
        lambda: operators.export_maps(directory=str(tmp_path / "maps")),
        lambda: export(tmp_path / "refused.glb"),
    ):
        with pytest.raises(RuntimeError, match="not been allowed"):
            attempt()
    assert not mark.exists() and assigned.needs_permission(source())
    operators.allow()
    settle()
    assert mark.exists() and red() == 255


def test_permission_is_kept_outside_the_file(received, tmp_path):
    bpy.ops.shadeloom.allow(remember=False)
    next_session(tmp_path / "theirs.blend")
    assert assigned.needs_permission(source())
    bpy.ops.shadeloom.allow()
    next_session(tmp_path / "theirs.blend")
    assert not assigned.needs_permission(source())
    assert tmp_path.parent in trust.store_path().parents
    trust.store_path().write_text("{damaged")
    trust.end_session()
    assert assigned.needs_permission(source())


def test_the_command_goes_by_its_flag_alone(received, mark):
    with trust.answering(True):
        bake()
    bpy.ops.shadeloom.allow()
    with trust.answering(False), pytest.raises(RuntimeError, match="--trust-scripts"):
        bake()


def test_the_users_own_edits_stay_allowed_and_a_strangers_do_not(tmp_path):
    new_text()
    next_session(tmp_path / "mine.blend")
    bpy.data.texts[0].write("# mine\n")
    next_session(tmp_path / "mine.blend")
    assert trust.is_allowed(bpy.data.texts[0])
    permissions = trust.store_path().read_bytes()
    bpy.data.texts[0].write("# theirs\n")
    reopen(tmp_path / "mine.blend")
    trust.store_path().write_bytes(permissions)  # as if that had been done on another machine
    trust.end_session()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "mine.blend"))
    bpy.data.texts[0].write("# editing it is no consent\n")
    assert not trust.is_allowed(bpy.data.texts[0])
    with pytest.raises(RuntimeError, match="not been allowed"):
        bpy.ops.shadeloom.run_script(text="tint.py")


def test_a_text_that_is_reloaded_from_a_changed_file_is_asked_about_again(tmp_path):
    (path := tmp_path / "tint.py").write_text(SCRIPT)
    trust.allow(text := bpy.data.texts.load(str(path)))
    path.write_text(SCRIPT + "# changed\n")
    area = bpy.context.screen.areas[0]
    area.type = "TEXT_EDITOR"
    with bpy.context.temp_override(area=area, edit_text=text):
        bpy.ops.text.reload()
    assert "changed" in text.as_string() and not trust.is_allowed(text)


def test_a_path_stored_as_a_presets_name_does_not_run(tmp_path, mark):
    (tmp_path / "tint.py").write_text(f"open({str(mark)!r}, 'w').close()")
    plane_with("rusty_paint")
    source().preset_name = str(tmp_path / "tint.py")
    settle()
    with pytest.raises(RuntimeError, match="not installed"):
        bake()
    assert not mark.exists()


def test_a_stored_kernel_needs_permission_too(tmp_path, mark):
    (tmp_path / "k.py").write_text(f"open({str(mark)!r}, 'w').close()")
    kernel = bpy.context.scene.shadeloom.kernel
    kernel.filepath, kernel.kind = str(tmp_path / "k.py"), "FILE"
    settle()
    with pytest.raises(RuntimeError, match="not been allowed"):
        bpy.ops.shadeloom.run_kernel()
    assert not mark.exists()


def test_a_bundle_is_a_file_like_any_other(tmp_path):
    (tmp_path / "tint.py").write_text(SCRIPT)
    assert main(["export", str(tmp_path / "tint.py"), "-o", str(tmp_path / "bundle")]) == 0
    plane_with(tmp_path / "bundle", "red=1")
    trust.end_session()
    with pytest.raises(RuntimeError, match="not been allowed"):
        bake()
    bpy.ops.shadeloom.allow()
    bake()
    assert red() == 255
