"""Make a virtual environment, and install what it needs. Run again, it does only what is new.

    set_up.py engine|blender|tests|lint FOLDER [PYTHON_VERSION]
    set_up.py bpy FOLDER BPY_VERSION
    set_up.py window

This runs on whichever python3 the machine has, so it keeps to an old standard library.
"""

from __future__ import annotations

import ctypes.util
import glob
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NPM_TOOLS = ROOT / "tests" / "support" / "npm"
BPY_PYTHONS = ("3.11", "3.13")
ENGINE_PYTHONS = (*BPY_PYTHONS, "3.12", "3.14")
EXTRAS = {"engine": "", "blender": "[blender]", "tests": "[blender,cluster,slang,test]"}

# Debian's package, by the library or program that it provides.
BPY_LIBRARIES = {
    "Xi": "libxi6",
    "xkbcommon": "libxkbcommon0",
    "SM": "libsm6",
    "Xxf86vm": "libxxf86vm1",
    "Xfixes": "libxfixes3",
    "Xrender": "libxrender1",
    "GL": "libgl1",
    "EGL": "libegl1",
}
TEST_PROGRAMS = {
    **{name: name for name in ("npm", "g++", "git", "chromium", "xdotool")},
    "node": "nodejs",
    "glslangValidator": "glslang-tools",
    "spirv-val": "spirv-tools",
    "Xvfb": "xvfb",
}
VULKAN_DRIVERS = ("/usr/share/vulkan/icd.d/*.json", "/etc/vulkan/icd.d/*.json")


def run(*command: object, cwd: Path = ROOT) -> None:
    words = [str(word) for word in command]
    if subprocess.run(words, cwd=cwd, check=False).returncode:
        sys.exit(f"Set-up stopped, because this failed: {' '.join(words)}")


def version_of(python: Sequence[str]) -> str | None:
    """As 3.11; or None if it does not run, like a pyenv shim for a version not selected."""
    code = "import sys; print('%d.%d' % sys.version_info[:2])"
    try:
        done = subprocess.run([*python, "-c", code], capture_output=True, text=True, check=False)
    except OSError:
        return None
    return done.stdout.strip() if done.returncode == 0 else None


def candidates(version: str) -> Iterator[list[str]]:
    yield [sys.executable]
    yield [f"python{version}"]
    yield ["py", f"-{version}"]
    pyenv = os.environ.get("PYENV_ROOT", "~/.pyenv")
    for pattern in (
        f"{pyenv}/versions/{version}.*/bin/python",
        f"~/.local/share/uv/python/cpython-{version}.*/bin/python",
    ):
        yield from ([path] for path in sorted(glob.glob(os.path.expanduser(pattern)), reverse=True))


def find_python(versions: Sequence[str]) -> list[str]:
    for version in versions:
        for python in candidates(version):
            if version_of(python) == version:
                return python
    reason = ", for which bpy has wheels" if set(versions) <= set(BPY_PYTHONS) else ""
    sys.exit(f"Install Python {' or '.join(versions)}{reason}: none is on PATH, in pyenv or in uv.")


def missing_packages(level: str) -> list[str]:
    packages = []
    if sys.platform == "linux":
        libraries = {"vulkan": "libvulkan1", **(BPY_LIBRARIES if level != "engine" else {})}
        packages += [libraries[name] for name in libraries if not ctypes.util.find_library(name)]
        if not any(glob.glob(pattern) for pattern in VULKAN_DRIVERS):
            packages.append("mesa-vulkan-drivers")
    if level == "tests":
        packages += [TEST_PROGRAMS[name] for name in TEST_PROGRAMS if not shutil.which(name)]
    return packages


def install_packages(packages: Sequence[str]) -> None:
    if not packages:
        return
    names = " ".join(packages)
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    if not shutil.which("apt-get") or not (is_root or shutil.which("sudo")):
        sys.exit(f"Install your system's equivalents of these Debian packages: {names}")
    print(f"Installing Debian packages that this machine lacks: {names}", flush=True)
    apt = [
        *([] if is_root else ["sudo"]),
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-qq",
    ]
    run(*apt, "update")
    run(*apt, "install", "--yes", "--no-install-recommends", *packages)


def make_environment(folder: Path, versions: Sequence[str]) -> Path:
    """The environment's Python. One of a version that will not do is replaced."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if version_of([str(python)]) in versions and any(python.parent.glob("pip*")):
        return python
    if folder.exists() and any(folder.iterdir()) and not (folder / "pyvenv.cfg").exists():
        sys.exit(f"{folder} is not a virtual environment: name another folder.")
    base = find_python(versions)
    if subprocess.run(
        [*base, "-c", "import ensurepip"], capture_output=True, check=False
    ).returncode:
        install_packages([f"python{version_of(base)}-venv"])
    print(f"Making {folder} with Python {version_of(base)}", flush=True)
    run(*base, "-m", "venv", "--clear", folder)
    return python


def run_once(stamp: Path, inputs: Sequence[Path], *command: object, cwd: Path = ROOT) -> None:
    """Run a command, unless it has succeeded before with the same input files."""
    content = b"".join(path.read_bytes() for path in inputs)
    digest = hashlib.sha256(repr(command).encode() + content).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Running {' '.join(str(word) for word in command)}", flush=True)
        run(*command, cwd=cwd)
        stamp.write_text(digest)


def set_up(level: str, folder: Path, version: str | None = None) -> None:
    versions = BPY_PYTHONS if level in ("blender", "tests") else ENGINE_PYTHONS
    if version and version not in versions:
        sys.exit(f"This needs Python {' or '.join(versions)}, not {version}.")
    python = make_environment(folder, [version] if version else versions)
    pip = (python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    stamp = folder / f"set-up-{level}"
    if level == "lint":
        pins = ROOT / "tools" / "lint-requirements.txt"
        run_once(stamp, [pins], *pip, "-r", pins)
        return
    install_packages(missing_packages(level))
    extras = EXTRAS[level]
    if level == "tests" and sys.platform != "darwin":
        extras = extras.replace("]", ",cuda]")
    pins = ROOT / "constraints.txt"
    run_once(stamp, [pins, ROOT / "pyproject.toml"], *pip, "-c", pins, "-e", f".{extras}")
    if level == "tests":
        set_up_npm()


def set_up_npm() -> None:
    npm = (shutil.which("npm"), "ci", "--no-audit", "--no-fund", "--loglevel=error")
    stamp = NPM_TOOLS / "node_modules" / ".set-up"
    run_once(stamp, [NPM_TOOLS / "package-lock.json"], *npm, cwd=NPM_TOOLS)


def set_up_bpy(folder: Path, version: str) -> None:
    """The tests' own packages, beside another bpy than the pinned ones."""
    major, minor = map(int, version.split(".")[:2])
    python = make_environment(folder, [BPY_PYTHONS[(major, minor) > (5, 0)]])
    install_packages(missing_packages("tests"))
    pins = folder / "constraints.txt"
    lines = (ROOT / "constraints.txt").read_text().splitlines(keepends=True)
    pins.write_text("".join(line for line in lines if not line.startswith("bpy==")))
    pip = (python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-c", pins)
    wanted = (f"bpy=={version}", "-e", ".[cuda,test]" if sys.platform != "darwin" else ".[test]")
    run_once(folder / "set-up-bpy", [pins, ROOT / "pyproject.toml"], *pip, *wanted)
    set_up_npm()


def set_up_window() -> None:
    install_packages([] if shutil.which("Xvfb") else ["xvfb"])
    if not os.environ.get("BLENDER"):
        run(sys.executable, ROOT / "tools" / "real_blender.py")


if __name__ == "__main__":
    if sys.argv[1:] == ["window"]:
        set_up_window()
    elif len(sys.argv) == 4 and sys.argv[1] == "bpy":
        set_up_bpy(Path(sys.argv[2]).absolute(), sys.argv[3])
    elif len(sys.argv) in (3, 4) and sys.argv[1] in (*EXTRAS, "lint"):
        set_up(sys.argv[1], Path(sys.argv[2]).absolute(), *sys.argv[3:])
    else:
        sys.exit(__doc__)
