"""What the sessions in a real Blender share: the installed add-on, and a way to play scenes."""

import importlib
import json
import sys
import time
import traceback
from pathlib import Path

import bpy
import hands
from hands import move, pause, send, shot, until, window

PACKAGE = "bl_ext.user_default.shadeloom"
FOLDER = Path(sys.argv[-1])
hands.screen_file, hands.shots = FOLDER / "Xvfb_screen0", FOLDER


def inner(name):
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


live, status = inner("watching.live"), inner("status")


def at_rest():
    yield from pause(6)
    yield from until(lambda: not live.is_active() and not status.running)
    yield from pause(6)


def undo():
    view = hands.region("WINDOW")
    yield from move(view.x + 200, view.y + 200)
    yield from send("Z", ctrl=True)
    yield from at_rest()


def browse(picture, filename=None, answer="execute", is_ready=lambda: True):
    """Answer the file browser that is opening."""
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) == 2)
    yield from pause(10)
    browser = windows[1].screen.areas[0].spaces.active.params
    browser.directory = bytes(FOLDER if filename else FOLDER / "maps")
    if filename:
        browser.filename = filename
    yield from until(is_ready)
    yield from shot(picture)
    with bpy.context.temp_override(window=windows[1], area=windows[1].screen.areas[0]):
        getattr(bpy.ops.file, answer)()
    yield from until(lambda: len(windows) == 1)


def _session(scenes):
    """Each scene starts where the last one ended, so the first failure ends them."""
    done = []
    try:
        for scene in scenes:
            started = time.monotonic()
            yield from scene()
            done.append(scene.__name__)
            print(f"{scene.__name__}: {time.monotonic() - started:.1f} s", flush=True)
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        yield from shot("failure")
    (FOLDER / "done.json").write_text(json.dumps({"done": done, "whole": len(done) == len(scenes)}))
    with bpy.context.temp_override(window=window()):
        bpy.ops.wm.quit_blender()


def perform(scenes):
    steps, preferences = _session(scenes), bpy.context.preferences
    preferences.view.show_splash = preferences.view.show_tooltips = False
    preferences.view.use_save_prompt = False
    preferences.system.viewport_aa = "OFF"
    bpy.app.timers.register(
        lambda: 0.01 if next(steps, True) is None else None, first_interval=0.5, persistent=True
    )
