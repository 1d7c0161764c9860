"""Cycles in a second Blender, on a copy of the scene.

So the window stays free, cancelling is killing, and nothing that a bake sets touches the scene.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...bake.job import Progress
from ...bake.mesh_maps.light import Receiver
from ...bake.mesh_maps.mending import smoothed
from ...bake.result import BakeResult
from ...edsl.errors import ShadeloomError
from ...geometry.topology import Array
from ...runtime.scratch import temporary_folder
from .. import tasks
from ..baking.request import BakeRequest
from .scene_copy import save_copy

_POLL_SECONDS = 0.02
_LOG_LINES = 8  # that an error shows


@contextmanager
def cycles_light(
    request: BakeRequest, result: BakeResult, setting: Callable[[], AbstractContextManager[Any]]
) -> Iterator[CyclesLight | None]:
    """From any thread. The scene is copied at once, within `setting`, if the request needs it."""
    if "light" not in request.mesh_maps.names:
        yield None
        return
    with temporary_folder() as folder:

        def copy() -> tuple[dict[str, Any], str]:
            with setting():
                return save_copy(folder / "scene.blend", request, result), bpy.app.binary_path

        job, blender = tasks.on_main(copy)
        request.refuse(result.warnings)
        job |= {"samples": request.mesh_maps.light_samples, "path": [] if blender else sys.path}
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        with (folder / "log").open("wb") as log, _start(blender, folder, log) as process:
            try:
                yield CyclesLight(process, folder, result.notes)
            finally:
                process.kill()


def _start(blender: str, folder: Path, log: Any) -> subprocess.Popen[bytes]:
    """Where Ctrl-C does not reach it, and with no console window."""
    script, options = str(Path(__file__).with_name("child.py")), dict[str, Any]()
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options["start_new_session"] = True
    command = [sys.executable, "-P", script]
    if blender:
        command = [blender, "--background", "--factory-startup", "--python", script, "--"]
    # Blender's own temporary folder goes with ours, since a killed process removes nothing.
    options["env"] = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
    return subprocess.Popen(
        [*command, str(folder)], bufsize=0, stdin=subprocess.PIPE, stdout=log, stderr=log, **options
    )


class CyclesLight:
    """A LightBaker. `progress` stops it by raising."""

    def __init__(self, process: subprocess.Popen[bytes], folder: Path, notes: list[str]) -> None:
        self._process, self._folder, self._notes = process, folder, notes

    def bake(self, receivers: Sequence[Receiver], progress: Progress) -> list[Array]:
        given = {
            f"{name} {number}": value
            for number, receiver in enumerate(receivers)
            for name, value in receiver._asdict().items()
        }
        found = self._ask("bake", given | {"count": len(receivers)}, progress, "Baking with Cycles")
        return [found[f"light {number}"] for number in range(len(receivers))]

    def denoise(self, light: Array, normals: Array, progress: Progress) -> Array:
        if found := self._ask(
            "denoise", {"light": light, "normals": normals}, progress, "Denoising"
        ):
            return found["light"]
        note = "This Blender has no denoiser, so the light is only smoothed: give it more samples"
        self._notes += [note] * (note not in self._notes)
        return smoothed(light, normals)

    def display(self, colors: Array, progress: Progress) -> Array:
        return self._ask("display", {"colors": colors}, progress, "Toning")["colors"]

    def _ask(
        self, name: str, given: Mapping[str, Any], progress: Progress, stage: str
    ) -> dict[str, Array]:
        answer, share = self._folder / "answer.npz", 0.0
        np.savez(self._folder / f"{name}.npz", **given)
        assert self._process.stdin is not None
        with suppress(OSError):  # It has ended, which is found below.
            self._process.stdin.write(f"{name}\n".encode())
        while not answer.exists():
            if self._process.poll() is not None:
                raise ShadeloomError(f"Cycles could not bake the light: {self._cause()}")
            with suppress(OSError, ValueError):
                share = float((self._folder / "progress").read_bytes()) if name == "bake" else 0.0
            progress(share, stage)
            time.sleep(_POLL_SECONDS)
        with np.load(answer) as file:
            found = dict(file)
        answer.unlink()
        return found

    def _cause(self) -> str:
        with suppress(OSError):
            return (self._folder / "error").read_text(encoding="utf-8")
        log = (self._folder / "log").read_text(encoding="utf-8", errors="replace").splitlines()
        ending = f"it ended with status {self._process.returncode}, perhaps for lack of memory"
        return "\n".join([ending, *log[-_LOG_LINES:]])
