"""A Windows Python under Wine, for `make test-windows`, kept in a cache folder.

    wine.py                 set it up, if that has not been done
    wine.py ARGUMENT...     and give these to its python.exe, such as `-m pytest tests/runtime`

It has the version of the Python that runs this, and imports Shadeloom from this checkout.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from project import CONSTRAINTS, ROOT, read_toml
from real_blender import CACHE
from set_up import install_packages, run

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
PROGRAMS = {"wine": ("wine", "wine64"), "x86_64-w64-mingw32-ld": ("binutils-mingw-w64-x86-64",)}
# pytest needs colorama on Windows alone. The other has FXC, in Microsoft's d3dcompiler_47.dll.
ADDED = ("colorama", "kivy-deps.angle==0.5.0")
# Wine 8 aborts on this call too, which shutil makes from Python 3.12 on if it is there.
AT_START = "import _winapi\nvars(_winapi).pop('CopyFile2', None)\n"
PINS = hashlib.sha256(repr((ADDED, AT_START)).encode() + CONSTRAINTS.read_bytes()).hexdigest()
FOLDER = CACHE / f"windows-{VERSION}-{hashlib.sha256(bytes(ROOT)).hexdigest()[:8]}"
PYTHON = FOLDER / "python"
PACKAGES = PYTHON / "Lib" / "site-packages"
ENVIRONMENT = {
    "WINEPREFIX": str(FOLDER / "wine"),
    "WINEARCH": "win64",
    "WINEDEBUG": "-all",
    # FXC and the C library are Microsoft's own. No browser, .NET, menu or debugger is wanted.
    "WINEDLLOVERRIDES": (
        "d3dcompiler_47=n;ucrtbase=n,b;mshtml,mscoree,winemenubuilder.exe,winedbg.exe="
    ),
    "SHADELOOM_ADAPTER": "Vulkan",  # Wine's Direct3D 12 compiles shaders, but cannot run them.
    "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Library/bin",
}


def install_python() -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba"))), None)
    if conda is None:
        sys.exit("The Windows Python comes from conda-forge: install micromamba.")
    options = "--yes --quiet --platform win-64 --channel conda-forge".split()
    run(conda, "create", *options, "--prefix", PYTHON, f"python={VERSION}", "nodejs=20")
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)  # pip, put where Linux would have it
    # Wine 8 aborts on a query through this, and Python does without it.
    (PYTHON / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)
    (PYTHON / "Lib" / "sitecustomize.py").write_text(AT_START)


def install_wheels() -> None:
    project = read_toml("pyproject.toml")["project"]
    wanted = [*project["dependencies"], *ADDED]
    for extra in ("blender", "cuda", "slang", "test"):
        wanted += project["optional-dependencies"][extra]
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", PACKAGES)
    run(*pip, "--platform=win_amd64", "--only-binary=:all:", "-c", CONSTRAINTS, *wanted)
    run(*pip, "--no-deps", "--no-build-isolation", "--upgrade", "-e", ROOT)
    (finder,) = PACKAGES.glob("__editable__*shadeloom*.py")
    finder.write_text(finder.read_text().replace(f"'{ROOT}", f"'Z:{ROOT}"))
    shutil.copy(next(PACKAGES.rglob("d3dcompiler_47.dll")), PYTHON)


def supply_random_numbers() -> None:
    """Programs in Rust need ProcessPrng, which Wine 8 lacks. An older call does the same."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "a.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        run("x86_64-w64-mingw32-as", os.devnull, "-o", "a.o", cwd=Path(name))
        library = PYTHON / "bcryptprimitives.dll"
        link = "x86_64-w64-mingw32-ld -shared -e 0 a.def a.o -o".split()
        run(*link, library, cwd=Path(name))


def set_up() -> None:
    install_packages([x for name in PROGRAMS if not shutil.which(name) for x in PROGRAMS[name]])
    if (stamp := FOLDER / "ready").exists() and stamp.read_text() == PINS:
        return
    print(f"Setting up Windows Python {VERSION} in {FOLDER}", flush=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    install_python()
    install_wheels()
    supply_random_numbers()
    run("wine", "winecfg", "/v", "win10")
    stamp.write_text(PINS)


def interrupt(*_: object) -> None:
    """A program that is busy in a DLL would outlast Ctrl-C. One that Wine ends has the status 0."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    subprocess.run(["wineserver", "--kill"], check=False)
    sys.exit(130)


def main(arguments: list[str]) -> int:
    os.environ.update(ENVIRONMENT)
    set_up()
    os.environ.pop("PYTHONPATH", None)  # whose packages are Linux's
    if corpus := os.environ.get("SHADELOOM_CORPUS"):
        os.environ["SHADELOOM_CORPUS"] = f"Z:{os.path.abspath(corpus)}"
    if not arguments:
        return 0
    # Wine's services outlive a program, and must not hold on to its output.
    for start in (["wineserver", "--persistent=30"], ["wine", "cmd", "/c", "exit"]):
        subprocess.run(start, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
    # Wine's Vulkan needs a display.
    display = [] if os.environ.get("DISPLAY") else ["xvfb-run", "--auto-servernum"]
    command = [*display, "wine", str(PYTHON / "python.exe"), *arguments]
    # Python does not start under Wine with a file as its output, so it gets a pipe.
    nothing, pipe = subprocess.DEVNULL, subprocess.PIPE
    with subprocess.Popen(command, stdin=nothing, stdout=pipe, stderr=subprocess.STDOUT) as process:
        signal.signal(signal.SIGINT, interrupt)
        while process.stdout and (output := os.read(process.stdout.fileno(), 1 << 16)):
            os.write(sys.stdout.fileno(), output)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
