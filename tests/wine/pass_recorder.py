"""A pytest plugin that keeps the longest form of each pass that runs, for `fxc_session.py`."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "build" / "passes"
_RUNNERS = ("shadeloom.bake.", "shadeloom.preview.", "shadeloom.gltf.")
_seen = set()


def _keep(program):
    if program.key in _seen:
        return
    frame = sys._getframe()
    while frame and not frame.f_globals.get("__name__", "").startswith(_RUNNERS):
        frame = frame.f_back
    if frame and program.target == "wgsl":
        _seen.add(program.key)
        file, data = FOLDER / f"{program.entry}.pickle", pickle.dumps(replace(program, computed=()))
        if not file.exists() or file.stat().st_size < len(data):
            file.write_bytes(data)


def pytest_configure():
    from shadeloom.edsl.targets.loop_probes import STATUS
    from shadeloom.runtime import context, loops

    FOLDER.mkdir(parents=True, exist_ok=True)
    variant, pipeline = loops._variant, context.Context.pipeline

    def as_on_a_gpu(device, program):
        if (found := variant(device, program)) is not program:
            _keep(program)
        return found

    def compiled(self, program):
        number = pipeline(self, program)
        if all(binding.name != STATUS.name for binding in program.bindings):
            _keep(program)
        return number

    loops._variant, context.Context.pipeline = as_on_a_gpu, compiled
