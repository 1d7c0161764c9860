"""Running a Pipeline for real: GLSL in Chromium's WebGL 2, and HLSL and Slang on wgpu.

glslang turns HLSL into SPIR-V, and Slang's own compiler does so for Slang. Each picture is floats,
(height, width, 4), with the bottom row first.
"""

import base64
import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from shadeloom import Vec2, Vec4, stages, struct

HERE = Path(__file__).parent
LANGUAGES = ("glsl", "hlsl", "slang")
# Chromium's own software driver has a cosine that is wrong in the fourth digit, as Vulkan allows.
SYSTEM_DRIVER = ["--use-angle=gl-egl", "--ignore-gpu-blocklist", "--enable-gpu"]
IS_THOROUGH = bool(os.environ.get("SHADELOOM_ALL_LANGUAGES"))  # as under `make test-languages`
thorough = pytest.mark.skipif(not IS_THOROUGH, reason="runs under `make test-languages`")
RUNNABLE = ["glsl", "hlsl", pytest.param("slang", marks=thorough)]
GLSL_OR_ALL = ["glsl", *(pytest.param(each, marks=thorough) for each in LANGUAGES[1:])]


@struct
class Point:
    uv: Vec2


@stages.vertex
def whole_screen(corner: Point) -> tuple[Vec4, Point]:
    return Vec4(corner.uv * 2 - 1, 0.5, 1), corner


@dataclass
class Draw:
    """`values` replace the defaults of uniforms and the pixels of samplers, by parameter."""

    pipeline: object
    size: tuple
    values: dict = field(default_factory=dict)
    # By field, a row for each corner of each triangle. These cover the screen.
    vertices: dict = field(default_factory=lambda: {"uv": [(0, 0), (2, 0), (0, 2)]})
    instances: int = 1

    def job(self):
        pipeline, values = self.pipeline, self.values
        uniforms = {}
        for each in pipeline.uniforms:
            value = values.get(each.parameter)
            for step in each.path if value is not None else ():
                value = value[step]
            # Transposed, a matrix is in columns.
            numbers = np.transpose(each.default if value is None else value)
            uniforms[each.name] = np.ravel(numbers).astype(_dtype(each.layout.scalar))
        return {
            "size": self.size,
            "instances": self.instances,
            "uniforms": uniforms,
            "attributes": [
                np.asarray(self.vertices[each.field], np.float32) for each in pipeline.attributes
            ],
            "samplers": [
                {
                    "names": [name for name, _ in each.variables],
                    "filter": each.filter,
                    "wrap": each.wrap,
                    "levels": _levels(values.get(each.parameter, each.pixels), each.filter),
                }
                for each in pipeline.samplers
            ],
        }


def _dtype(scalar):
    return {"f32": np.float32, "i32": np.int32}.get(scalar, np.uint32)


def _levels(pixels, filter):
    given = np.asarray(pixels)
    given = given / np.iinfo(given.dtype).max if given.dtype.kind == "u" else given
    given = given.reshape(*given.shape[:2], -1)
    levels = [np.ones((*given.shape[:2], 4), np.float32)]
    levels[0][..., : given.shape[2]] = given
    while filter == "linear" and max(levels[-1].shape[:2]) > 1:
        level = levels[-1]
        for _ in range(2):
            half = len(level) // 2
            level = (level[: 2 * half : 2] + level[1 : 2 * half : 2]) / 2 if half else level
            level = level.swapaxes(0, 1)
        levels.append(np.ascontiguousarray(level))
    return levels


def draw_all(draws):
    """They must be of one language."""
    return (_in_webgl if draws[0].pipeline.target == "glsl" else _on_wgpu)(draws)


def _in_webgl(draws):
    from support.browser import new_page

    def plain(thing):
        if isinstance(thing, np.ndarray):
            return {"shape": thing.shape, "base64": base64.b64encode(thing.tobytes()).decode()}
        if isinstance(thing, dict):
            return {key: plain(item) for key, item in thing.items()}
        return [*map(plain, thing)] if isinstance(thing, list) else thing

    pictures = []
    with new_page(SYSTEM_DRIVER) as page:
        page.add_script_tag(path=HERE / "pages/draw.js")
        for each in draws:
            sources = {"vertex": each.pipeline.vertex, "fragment": each.pipeline.fragment}
            data = base64.b64decode(page.evaluate("draw", plain(each.job()) | sources))
            pictures.append(np.frombuffer(data, np.float32).reshape(*each.size[::-1], 4))
    return pictures


def glslang(source, stage, entry=None):
    """Checks GLSL, or with an `entry` gives the SPIR-V of HLSL."""
    with tempfile.TemporaryDirectory() as folder:
        path, module = Path(folder, f"shader.{stage[:4]}"), Path(folder, "shader.spv")
        path.write_text(source, encoding="utf-8")
        options = ["-D", "-V", "-e", entry, "--amb", "-o", module] if entry else []
        done = subprocess.run(
            ["glslangValidator", *options, path], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout[:3000]
        return module.read_bytes() if entry else None


def spirv(pipeline, stage):
    source, entry = getattr(pipeline, stage), getattr(pipeline, f"{stage}_entry")
    if pipeline.target == "hlsl":
        return glslang(source, stage, entry)
    from shadeloom.runtime import slang

    # Slang's usual ones subtract the draw's base, which takes a capability that wgpu lacks.
    for name in ("VertexID", "InstanceID"):
        source = source.replace(f"SV_{name}", f"SV_Vulkan{name}")
    module = slang.compile_source(source, entry, "spirv", stage)
    # As it comes, wgpu draws the lighting far too dark. Optimised, it agrees with Slang's WGSL.
    command = "spirv-opt", "-O", "-", "-o", "-"
    return subprocess.run(command, input=module, capture_output=True, check=True).stdout


def _on_wgpu(draws):
    """In a process of its own, as a driver and bpy do not get on."""
    jobs = [
        each.job() | {stage: spirv(each.pipeline, stage) for stage in ("vertex", "fragment")}
        for each in draws
    ]
    done = subprocess.run(
        [sys.executable, "-P", HERE / "draw_spirv.py"],
        input=pickle.dumps(jobs),
        capture_output=True,
        check=False,
        timeout=1200,
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]
    return pickle.loads(done.stdout)
