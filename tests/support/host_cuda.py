"""CUDA source without a GPU: checked by NVRTC, and then compiled and run as host C++.

    result = some_kernel.run(backend=cuda_backend(), ...)

Where there is an NVIDIA GPU that is the real backend, unless SHADELOOM_TEST_BACKEND=host.
"""

import ctypes
import ctypes.util
import functools
import importlib.util
import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from shadeloom.runtime import cuda, device, uniforms
from shadeloom.runtime.context import table_shape
from shadeloom.runtime.convert import convert
from shadeloom.runtime.grid import triple
from shadeloom.runtime.layouts import from_bytes, to_bytes

HAS_DRIVER = any(map(ctypes.util.find_library, ("cuda", "nvcuda")))
ON_DEVICE = os.environ.get("SHADELOOM_TEST_BACKEND", "cuda" if HAS_DRIVER else "host") == "cuda"
HERE = Path(__file__).parent
COMPILER = shutil.which("g++") or shutil.which("clang++")
FLAGS = "-std=c++17 -fPIC -fvisibility=hidden -Werror=double-promotion -Werror=float-conversion"


def cuda_backend():
    """The name of a backend that runs CUDA source here."""
    if ON_DEVICE:
        return "cuda"
    if not os.environ.get("CI") and not (COMPILER and importlib.util.find_spec("cuda")):
        pytest.skip("needs a C++ compiler and the extra `cuda`")
    device._devices.setdefault("host", HostDevice())
    return "host"


def backend_for(target):
    """The name of the backend that runs "wgsl" or "cuda" here."""
    return "wgpu" if target == "wgsl" else cuda_backend()


@functools.cache
def _context():
    folder = tempfile.TemporaryDirectory()
    _compile("-c", HERE / "host_cuda.cpp", "-o", Path(folder.name, "grid.o"))
    return folder


def _compile(*arguments):
    done = subprocess.run(
        [COMPILER, *FLAGS.split(), *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[:3000]


def _library(program):
    folder = Path(_context().name)
    source, library = folder / f"{program.key}.cpp", folder / f"{program.key}.so"
    if not library.exists():
        cuda.compile(program, "compute_75")
        pointers = "".join(f", Pointer{{given[{i + 1}]}}" for i in range(len(program.bindings)))
        source.write_text(
            f"""{program.source}
            static_assert(sizeof(shadeloom::Params) == {4 * program.uniform_words});
            struct Pointer {{ void* p; template <class T> operator T*() {{ return (T*)p; }} }};
            void run_thread(void** given) {{
                shadeloom::{program.entry}(*(shadeloom::Params*)given[0]{pointers});
            }}"""
        )
        header = HERE / "host_cuda.h"
        _compile("-shared", "-include", header, source, folder / "grid.o", "-o", library)
    return ctypes.CDLL(str(library))


class HostArray:
    def __init__(self, layout, shape, data=None):
        self.layout, self.shape = layout, shape
        self.size = math.prod(shape) * layout.words * 4
        self.memory = np.zeros(max(self.size, layout.words * 4), np.uint8)
        if data is not None:
            self.memory[: self.size] = data

    def read(self):
        return from_bytes(self.layout, self.memory[: self.size].copy(), self.shape)

    def close(self):
        pass


class HostDevice:
    """As much of a Device as `Kernel.run` needs."""

    target = "cuda"
    array = HostArray
    generation = 0
    is_compiling = False
    info = device.AdapterInfo("host", "C++", "", software=False)

    def start(self):
        pass

    def require_room(self, *_):
        pass

    def upload(self, layout, data, dimensions=1):
        data = convert("data", layout, data, dimensions)
        return HostArray(layout, data.shape[:dimensions], to_bytes(layout, data))

    def dispatch(self, program, grid, values, arrays, origin=(0, 0, 0), extent=None, pace=0):
        assert origin == (0, 0, 0) and extent is None
        bound = [
            arrays[b.name]
            if b.data is None
            else HostArray(b.layout, table_shape(b), np.frombuffer(b.data, np.uint8))
            for b in program.bindings
        ]
        grid = triple("grid", grid, (1, 1, 1))
        shapes = {b.name: array.shape for b, array in zip(program.bindings, bound, strict=True)}
        block = np.array(uniforms.pack(program, grid, values, shapes))
        addresses = [memory.ctypes.data for memory in (block, *(a.memory for a in bound))]
        groups = [-(-size // group) for size, group in zip(grid, program.workgroup, strict=True)]
        launch = _library(program).launch
        launch.restype = ctypes.c_bool
        sizes = [(ctypes.c_uint * 3)(*each) for each in (groups, program.workgroup)]
        is_sound = launch(*sizes, (ctypes.c_void_p * len(addresses))(*addresses))
        assert is_sound, "some threads of a block left while others waited at a barrier"

    def wait(self):
        pass

    def close(self):
        pass
