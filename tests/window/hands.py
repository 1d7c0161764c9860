"""A user's hands and eyes, inside a real Blender. Each action is a generator: it yields to wait."""

import struct
import time
from pathlib import Path

import bpy
import numpy as np

screen_file = Path()  # Xvfb's frame buffer
shots = Path()
_mouse = [0, 0]
_EDGE = 14  # pixels at the sidebar's foot, where a click may take hold of the area's border
_SLIDE_SECONDS = 0.4  # Blender animates panels to their new places


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(each for each in window().screen.areas if each.type == kind)


def region(kind="UI", of="VIEW_3D"):
    return next(each for each in area(of).regions if each.type == kind)


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield


def pause(turns=4):
    for _ in range(turns):
        yield


def move(x, y):
    _mouse[:] = int(x), int(y)
    window().event_simulate("MOUSEMOVE", "NOTHING", x=_mouse[0], y=_mouse[1])
    yield


def send(key, *values, where=None, **modifiers):
    for value in values or ("PRESS", "RELEASE"):
        (where or window()).event_simulate(key, value, x=_mouse[0], y=_mouse[1], **modifiers)
        yield


def click(x, y):
    yield from move(x, y + 1)
    yield from move(x, y)
    yield from send("LEFTMOUSE")
    yield from pause()


def hovered(of):
    """The operator or the property under the pointer."""
    with bpy.context.temp_override(window=window(), area=area(of), region=region("UI", of)):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
        elif bpy.ops.ui.copy_data_path_button.poll():
            bpy.ops.ui.copy_data_path_button(full_path=True)
        else:
            return ""
    return bpy.context.window_manager.clipboard


def find(name, across=0.55, of="VIEW_3D", skip=30):
    """Where a button of the sidebar is, found by moving down it. Blender has no way to ask."""
    sidebar, seen = region("UI", of), []
    # A script's changes draw nothing, so the buttons would move only as the pointer met them.
    sidebar.tag_redraw()
    yield from pause()
    settled = time.monotonic() + _SLIDE_SECONDS
    yield from until(lambda: time.monotonic() > settled)
    x, top = sidebar.x + sidebar.width * across, sidebar.y + sidebar.height
    for y in range(top - skip, sidebar.y + _EDGE, -14):
        yield from move(x, y)
        seen.append(hovered(of))
        if name in seen[-1]:
            # Blender may be a move behind, and a click on a button's rim may miss.
            hits = []
            for near in range(y + 20, y - 12, -4):
                yield from move(x, near)
                yield
                hits += [near] * (name in hovered(of))
            if hits:
                return x, hits[len(hits) // 2]
    raise AssertionError(f"no {name} among {list(dict.fromkeys(seen))}")


def press(name, **options):
    yield from click(*(yield from find(name, **options)))


def choose(x, y, item):
    """From the menu that opens at a place, counting its items from 0."""
    yield from click(x, y)
    for _ in range(item + 1):
        yield from send("DOWN_ARROW")
    yield from send("RET")
    yield from pause()


def take_brush(color, radius):
    """Debian's Blender comes without any."""
    brush = bpy.data.brushes.get("Own") or bpy.data.brushes.new("Own", mode="TEXTURE_PAINT")
    brush.asset_mark()
    with bpy.context.temp_override(window=window(), area=area(), region=region("WINDOW")):
        bpy.ops.brush.asset_activate(
            asset_library_type="LOCAL", relative_asset_identifier="Brush/Own"
        )
    shared = bpy.context.scene.tool_settings.unified_paint_settings
    shared.use_unified_size = shared.use_unified_color = shared.use_unified_strength = False
    brush.color, brush.size, brush.strength = color, radius, 1


def stroke(*points):
    """Drag through places in the 3D Viewport, given from its middle."""
    view = region("WINDOW")
    places = np.add(points, (view.x + view.width // 2, view.y + view.height // 2))
    yield from move(*places[0] + 1)
    yield from move(*places[0])
    yield from send("LEFTMOUSE", "PRESS")
    for place in places[1:]:
        yield from move(*place)
    yield from send("LEFTMOUSE", "RELEASE")


def open_sidebar(of):
    area(of).spaces.active.show_region_ui = True
    yield from pause(6)
    region("UI", of).active_panel_category = "Shadeloom"
    region("UI", of).tag_redraw()
    yield from pause()


def screen():
    """What the X server shows, as rows of RGB from the top."""
    data = screen_file.read_bytes()
    header = struct.unpack_from(">25I", data)
    start, width, height, row_bytes = header[0] + 12 * header[19], header[4], header[5], header[12]
    rows = np.frombuffer(data, np.uint8, height * row_bytes, start).reshape(height, -1, 4)
    return rows[:, :width, 2::-1]


def viewport():
    """The middle of the 3D Viewport, as the user sees it."""
    view, pixels = region("WINDOW"), screen()[::-1]
    x, y = view.x + view.width // 2, view.y + view.height // 2
    return pixels[y - 60 : y + 60, x - 60 : x + 60].astype(int)


def shot(name):
    for each in window().screen.areas:
        each.tag_redraw()
    yield from pause(6)
    np.save(shots / f"{name}.npy", screen())
