"""NVRTC without a GPU, and what is said when the rest of CUDA is missing."""

import os

import pytest
from runtime_kernels import FLOAT

from shadeloom.edsl.program import Program
from shadeloom.edsl.tracer.location import Location
from shadeloom.runtime import cuda
from shadeloom.runtime.device import Device
from shadeloom.runtime.errors import CompileError, NoDevice


@pytest.fixture
def _nvrtc():
    if not os.environ.get("CI"):
        pytest.importorskip("cuda.bindings", reason="needs the extra `cuda`")


def storing(expression):
    source = f'extern "C" __global__ void store(int* out) {{\n  out[0] = {expression};\n}}'
    return Program("cuda", "store", source, (), (), 8, (1, 1, 1), (None, Location("a.py", 7), None))


@pytest.mark.usefixtures("_nvrtc")
def test_source_compiles_to_machine_code_or_to_ptx_with_optional_line_info(monkeypatch):
    monkeypatch.delenv("SHADELOOM_CUDA_DEBUG", raising=False)
    assert cuda.compile(storing("1"), "sm_90").startswith(b"\x7fELF")
    plain = cuda.compile(storing("1"), "compute_90")
    assert b".entry store" in plain and b".loc" not in plain
    monkeypatch.setenv("SHADELOOM_CUDA_DEBUG", "1")
    assert b".loc" in cuda.compile(storing("1"), "compute_90")


@pytest.mark.usefixtures("_nvrtc")
def test_an_error_of_nvrtc_points_at_the_python_line():
    with pytest.raises(CompileError, match=r'^a\.py:7: store .* identifier "nope" is undefined'):
        cuda.compile(storing("nope"))


@pytest.mark.usefixtures("_nvrtc")
def test_a_missing_gpu_is_an_error_and_nothing_takes_its_place(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(NoDevice, match=r"^The cuda backend needs an NVIDIA GPU and its driver"):
        Device("cuda").array(FLOAT, 1)


def test_a_missing_package_names_the_extra(monkeypatch, tmp_path):
    (tmp_path / "cuda.py").touch()  # It hides NVIDIA's packages, if they are installed.
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(NoDevice, match=r'pip install "shadeloom\[cuda\]"'):
        Device("cuda").array(FLOAT, 1)
