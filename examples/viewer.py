"""A window on a material or a glTF model. Drag to orbit, scroll to zoom, and save to reload.

python examples/viewer.py marble
python examples/viewer.py my_script.py --size 400
python examples/viewer.py model.glb
"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import queue
import sys
import threading
import tkinter as tk
from pathlib import Path

from shadeloom import ShadeloomError, preview
from shadeloom.loading.failures import script_errors
from shadeloom.loading.resolve import load_material, locate

# Drawn in turn until the camera moves again: how far the picture is shrunk, and its samples.
QUALITIES = ((4, 1), (1, 1), (1, 8))
POLL_SECONDS = 0.03
DEGREES_A_PIXEL = 0.5


class Moved(Exception):
    """The picture that is being drawn is out of date."""


class Painter(threading.Thread):
    """Loads and renders beside the window, which therefore never freezes."""

    def __init__(self, subject: str, size: int) -> None:
        super().__init__()
        self.subject, self.size = subject, size
        self.is_model = subject.lower().endswith((".glb", ".gltf"))
        self.path = Path(subject) if self.is_model else locate(subject)[0]
        self.camera = preview.Camera()
        self.scene: preview.Scene | None = None
        self.news: queue.Queue[str | tuple[bytes, int]] = queue.Queue()  # a message, or a picture
        self.closed = threading.Event()

    def run(self) -> None:
        stamps, drawn = None, None
        while not self.closed.wait(POLL_SECONDS):
            try:
                if stamps != (stamps := self.stamps()):
                    self.load()
                if drawn != (drawn := (self.scene, self.camera)) and self.scene:
                    self.draw(self.scene, drawn[1])
            except Moved:
                drawn = None
            except ShadeloomError as error:  # The last good scene stays.
                print(error, file=sys.stderr, flush=True)
                self.news.put(str(error))

    def stamps(self) -> dict[Path, int]:
        """When the file was saved, and each module beside a script."""
        stamps = {}
        for path in [self.path] if self.is_model else self.path.parent.glob("*.py"):
            with contextlib.suppress(OSError):  # Some editors remove a file to save it.
                stamps[path] = path.stat().st_mtime_ns
        return stamps

    def load(self) -> None:
        if self.is_model:
            self.scene = preview.read_model(self.path)
        else:
            with script_errors():
                self.scene = preview.on_ball(load_material(self.subject), size=self.size)
        self.news.put("\n".join(self.scene.warnings))

    def draw(self, scene: preview.Scene, camera: preview.Camera) -> None:
        def check(_share: float, _doing: str) -> None:
            if self.camera != camera or self.closed.is_set():
                raise Moved

        for shrink, samples in QUALITIES:
            size, progress = max(self.size // shrink, 1), check if shrink == 1 else None
            picture = preview.render(scene, size, camera=camera, samples=samples, progress=progress)
            self.news.put((picture.png(), shrink))


class Window(tk.Tk):
    def __init__(self, painter: Painter) -> None:
        super().__init__()
        self.painter, self.pointer = painter, (0, 0)
        self.title(f"{painter.subject} - Shadeloom")
        self.resizable(False, False)
        side = painter.size
        self.picture = tk.PhotoImage(width=side, height=side)
        self.view = tk.Label(self, image=self.picture, width=side, height=side, bd=0, bg="#303034")
        self.status = tk.Label(self, text="Loading", wraplength=side - 8, justify="left")
        self.view.pack()
        self.status.pack()
        self.view.bind("<Button-1>", self.grab_at)
        self.view.bind("<B1-Motion>", self.orbit)
        for wheel in ("<MouseWheel>", "<Button-4>", "<Button-5>"):
            self.view.bind(wheel, self.zoom)
        self.bind("<Escape>", lambda _event: self.destroy())
        self.show_news()

    def grab_at(self, event: tk.Event[tk.Label]) -> None:
        self.pointer = event.x, event.y

    def orbit(self, event: tk.Event[tk.Label]) -> None:
        camera = self.painter.camera
        azimuth = camera.azimuth - (event.x - self.pointer[0]) * DEGREES_A_PIXEL
        elevation = camera.elevation + (event.y - self.pointer[1]) * DEGREES_A_PIXEL
        self.painter.camera = preview.Camera(azimuth, min(max(elevation, -90), 90), camera.zoom)
        self.grab_at(event)

    def zoom(self, event: tk.Event[tk.Label]) -> None:
        camera = self.painter.camera
        zoom = camera.zoom * (1.2 if event.num == 4 or event.delta > 0 else 1 / 1.2)
        self.painter.camera = dataclasses.replace(camera, zoom=min(max(zoom, 0.25), 20))

    def show_news(self) -> None:
        while not self.painter.news.empty():
            if isinstance(news := self.painter.news.get(), str):
                self.status.configure(text=news)
            else:
                self.picture = tk.PhotoImage(data=news[0]).zoom(news[1])
                self.view.configure(image=self.picture)
        self.after(int(POLL_SECONDS * 1000), self.show_news)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("subject", help="a preset's name, script.py[:name], or a .glb or .gltf")
    parser.add_argument("--size", type=int, default=512, help="in pixels (default: %(default)s)")
    arguments = parser.parse_args()
    try:
        painter = Painter(arguments.subject, arguments.size)
        window = Window(painter)
    except (ShadeloomError, tk.TclError) as error:
        sys.exit(f"error: {error}")
    painter.start()
    try:
        window.mainloop()
    finally:
        painter.closed.set()
        painter.join()


if __name__ == "__main__":
    main()
