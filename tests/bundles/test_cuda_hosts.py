"""CUDA artifacts and the C host: on a GPU, and on a stand-in for its driver that runs anywhere."""

import functools
import importlib.util
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from bundle_subjects import VALUES
from c_hosts import CASES, from_c, from_python, run
from support import host_cuda

from shadeloom import load_bundle
from shadeloom.runtime.bundles.loading import plan_of
from shadeloom.runtime.device import Device

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
pytestmark = pytest.mark.posix
FORMS = ["cu", "ptx", "cubin", "fatbin"]


def folder_with(name):
    """Of the toolkit that nvcc belongs to, or of NVIDIA's Python packages."""
    roots = [
        Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")),
        *Path("/usr/local").glob("cuda-*"),
    ]
    roots += [Path(shutil.which("nvcc") or "/").resolve().parent.parent]
    packages = importlib.util.find_spec("nvidia")
    roots += (
        [each for at in packages.submodule_search_locations for each in Path(at).iterdir()]
        if packages
        else []
    )
    for folder in (root / part for root in roots for part in ("include", "lib64", "lib")):
        if (folder / name).exists():
            return folder
    return pytest.skip(f"needs {name} of the CUDA toolkit")


def build_example(path, *options):
    library = folder_with("libnvrtc.so.13")
    includes = [
        f"-I{folder}" for folder in (ROOT / "hosts", folder_with("cuda.h"), folder_with("nvrtc.h"))
    ]
    options += tuple(f"-L{at}" for at in os.environ.get("LD_LIBRARY_PATH", "").split(":") if at)
    sources = ROOT / "examples/c/run_bundle.c", ROOT / "hosts/shadeloom.c"
    flags = "-std=c11 -Wall -Wextra -Werror -DSHADELOOM_NVRTC -l:libcuda.so.1 -l:libnvrtc.so.13 -lm"
    run(
        "gcc",
        *includes,
        *sources,
        *options,
        *flags.split(),
        f"-L{library}",
        f"-Wl,--disable-new-dtags,-rpath,{library}",
        "-o",
        path,
    )
    return path


@pytest.fixture(scope="module", params=["stand-in", pytest.param("gpu", marks=pytest.mark.cuda)])
def machine(request, exported, tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    folder, is_real = tmp_path_factory.mktemp("cuda"), request.param == "gpu"
    architecture, options = "sm_90", []
    with pytest.MonkeyPatch.context() as patch:
        if is_real:
            found = run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
            architecture = "sm_" + found.split()[0].replace(".", "")
        else:
            include, source = f"-I{folder_with('cuda.h')}", HERE / "stand_in_driver.cpp"
            run("g++", "-shared", "-fPIC", include, source, "-ldl", "-o", folder / "libcuda.so.1")
            patch.setenv("LD_LIBRARY_PATH", str(folder), prepend=os.pathsep)
            patch.setenv("STAND_IN_KERNELS", str(folder))
            options = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
            patch.setenv("ASAN_OPTIONS", "detect_leaks=0:exitcode=9:protect_shadow_gap=0")

        @functools.cache
        def bundle(name):
            built = [f"--artifact={form}" for form in FORMS[1 : 4 if is_real else 2]]
            path = exported(name, "--target=cuda", *built, f"--architecture={architecture}")
            for program in () if is_real else plan_of(load_bundle(path), "cuda", None).programs:
                shutil.copy(host_cuda._library(program)._name, folder / f"{program.entry}.so")
                sizes = [4 * program.uniform_words] + [8] * len(program.bindings)
                (folder / f"{program.entry}.sizes").write_text(" ".join(map(str, sizes)))
            return path

        device, example = Device("cuda"), build_example(folder / "run_bundle", *options)
        yield SimpleNamespace(
            device=device, bundle=bundle, example=example, forms=FORMS[: 4 if is_real else 2]
        )
        device.close()


@pytest.mark.parametrize("name", CASES)
def test_every_form_gives_the_same_bytes_from_python_and_from_c(machine, tmp_path, name):
    results = {f"Python .{form}": from_python(machine, name, form) for form in machine.forms}
    results |= {f"C .{form}": from_c(machine, name, form, tmp_path) for form in machine.forms}
    expected, faults = results["Python .cu"], []
    for label, arrays in results.items():
        for key, wanted in expected.items():
            found = arrays[key]
            if found.size != wanted.size:
                faults.append(f"{label}: {key} has {found.size} bytes, not {wanted.size}")
            elif (wrong := np.flatnonzero(found != wanted)).size:
                word = slice(wrong[0] // 4 * 4, wrong[0] // 4 * 4 + 4)
                faults.append(
                    f"{label}: {wrong.size} bytes of {key} differ, from {wrong[0]}: "
                    f"{found[word]}, not {wanted[word]}"
                )
    assert not faults, "\n".join(faults)
    assert sum(len(np.unique(array)) > 3 for array in expected.values()) > 2
    if name == "sums":
        assert (expected["running"].view(np.int32) == np.cumsum(VALUES)).all()


def test_artifacts_load_without_nvrtc(machine):
    machine.device.close()
    for form in machine.forms[1:]:
        from_python(machine, "sums", form)
    assert "libnvrtc" not in Path(f"/proc/{machine.device.pid}/maps").read_text()


def test_verify_passes(machine):
    told = run(
        sys.executable, "-m", "shadeloom", "verify", machine.bundle("sums"), "--trust-scripts"
    )
    assert told.count("bytes agree") == len(machine.forms) - 1, told


def test_python_borrows_a_context_and_buffers(machine):
    assert "borrowed" in run(sys.executable, HERE / "borrowing.py", "cuda", machine.bundle("sums"))


def test_c_swaps_a_bundle_and_keeps_its_buffers(machine, exported, tmp_path):
    VALUES.tofile(tmp_path / "values")
    other = exported("sums", "--target=cuda", "--artifact=ptx", "--set", "rounds=1")
    steps = ["--in", "values", 100, 1, tmp_path / "values", "--frames", 1, "--swap", other]
    steps += ["--frames", 1, "--out", "counts", tmp_path / "counts"]
    options = machine.bundle("sums"), "--artifact", "ptx", "--trust"
    run("env", "STAND_IN_TELLS_LEAKS=1", machine.example, *options, *steps)
    assert np.fromfile(tmp_path / "counts", np.int32).tolist() == [6 + 2, 0, 0]


@pytest.mark.parametrize(
    ("steps", "change", "message"),
    [
        ("", {}, "needs options.trust"),
        ("--trust --set gian 1", {}, "no parameter named gian"),
        ("--trust --set gain 1,2", {}, "must have 1 scalars, not 2"),
        ("--trust --set width 1.5", {}, "must fit i32"),
        ("--trust --frames 1", {}, "values needs shadeloom_size"),
        ("--trust --size values 9 1 --size running 8 1 --frames 1", {}, "arrays of one shape"),
        ("--trust --size values 9 1 --set rounds -1 --frames 1", {}, "count cannot be -1"),
        ("--trust", {'"version": 1': '"version": 2'}, "has format 2"),
        ("--trust", {'"cuda/paint.cu",': '"../paint.cu",'}, "leaves the bundle"),
        ("--trust", {'"entry": "paint"': '"entry": "draw"'}, "no entry named draw"),
        ("--trust", {'"uniform_bytes": 48': '"uniform_bytes": 96'}, "do not match its manifest"),
        ("--trust", {'"sha256": "': '"sha256": "0'}, "does not match its checksum"),
        ("--trust", {'"steps": [': '"steps": [['}, "the manifest is damaged"),
    ],
)
def test_c_refuses_a_wrong_call_or_bundle(machine, tmp_path, steps, change, message):
    manifest = shutil.copytree(machine.bundle("sums"), tmp_path / "bundle") / "manifest.json"
    for old, new in change.items():
        assert old in manifest.read_text()
        manifest.write_text(manifest.read_text().replace(old, new))
    told = run(
        machine.example, manifest.parent, "--artifact", "ptx", *steps.split(), succeeds=False
    )
    assert message in told, told
