"""Build the Blender extension: one zip a platform, with the wheels it needs to install offline."""

from __future__ import annotations

import argparse
import email
import hashlib
import importlib.util
import itertools
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from project import CONSTRAINTS, ROOT, copy_files, package_files, read_toml

MAX_BYTES = 27_000_000  # over half of it is Pillow, once for each Python
PYTHONS = ("3.11", "3.13")  # of Blender 4.2 to 5.0, and of later ones
# By Blender's name for a platform: Python's name for it, and the tags of wheels that run there.
PLATFORMS = {
    "linux-x64": ("linux", ("manylinux_2_28_x86_64", "manylinux2014_x86_64")),
    "windows-x64": ("win32", ("win_amd64",)),
    "macos-arm64": ("darwin", ("macosx_11_0_arm64",)),
    "macos-x64": ("darwin", ("macosx_11_0_x86_64",)),
}
BUNDLED = (
    *("wgpu", "cffi", "pycparser", "isal", "pillow", "xatlas", "meshopt", "cachetools"),
    "OpenEXR",
    *("pygltflib", "dataclasses-json", "marshmallow", "packaging", "Deprecated", "wrapt"),
    *("typing-inspect", "typing-extensions", "mypy-extensions"),
)
WITHOUT_SPEED_UPS = ("wrapt",)  # whose wheel of plain Python is enough, and far smaller
BUNDLED_ON_MACOS = ("rubicon-objc",)
# A bundled numpy would replace Blender's own, and rendercanvas is only for windows on screen.
# filelock guards a batch, which the add-on does not run.
LEFT_OUT = ("numpy", "rendercanvas", "filelock")


def run(*command: object) -> None:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"This failed: {' '.join(words)}\n{done.stdout}{done.stderr}")


def fetch_wheels(platform: str) -> list[Path]:
    """The platform's wheels, downloaded once for each state of the pins."""
    system, tags = PLATFORMS[platform]
    names = BUNDLED + (BUNDLED_ON_MACOS if system == "darwin" else ())
    wanted = {tags: [x for x in names if x not in WITHOUT_SPEED_UPS], ("any",): WITHOUT_SPEED_UPS}
    key = hashlib.sha256(CONSTRAINTS.read_bytes() + repr((wanted, PYTHONS)).encode())
    folder = ROOT / "build" / "wheels" / f"{platform}-{key.hexdigest()[:12]}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, "wheels")
            for python, (kinds, packages) in itertools.product(PYTHONS, wanted.items()):
                options = [f"--python-version={python}", *(f"--platform={tag}" for tag in kinds)]
                options += ["--no-deps", "--only-binary=:all:", f"--dest={partial}"]
                run(sys.executable, "-m", "pip", "download", "-c", CONSTRAINTS, *options, *packages)
            if not folder.is_dir():
                partial.rename(folder)
    return sorted(folder.glob("*.whl"))


def unmet_requirements(wheels: list[Path], system: str) -> set[str]:
    """What Shadeloom or a wheel needs and no wheel gives. Blender's validator misses this."""
    present = {canonicalize_name(name) for name in LEFT_OUT}
    needed: list[str] = read_toml("pyproject.toml")["project"]["dependencies"]
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            (name,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
            metadata = email.message_from_bytes(archive.read(name))
        present.add(canonicalize_name(metadata["Name"]))
        needed += metadata.get_all("Requires-Dist", [])
    machines = [{"sys_platform": system, "python_version": each, "extra": ""} for each in PYTHONS]
    return {
        requirement.name
        for requirement in map(Requirement, needed)
        if canonicalize_name(requirement.name) not in present
        and (requirement.marker is None or any(map(requirement.marker.evaluate, machines)))
    }


def blender_tool() -> Path:
    """Blender's own script for building and validating extensions, which comes with bpy."""
    spec = importlib.util.find_spec("bpy")
    if spec is None or spec.origin is None:
        sys.exit("Building the extension needs bpy: run `make extension`.")
    return next(Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))


def name_in_zip(wheel: Path) -> str:
    """Blender 4.2.0 ignores tags and takes the last name. A build number puts a wheel first."""
    name, version, tags = wheel.name.split("-", 2)
    is_for_later = not tags.startswith(("py", f"cp{PYTHONS[0].replace('.', '')}"))
    return f"{name}-{version}-0-{tags}" if is_for_later else wheel.name


def build(platform: str, destination: Path) -> Path:
    """Build and check one zip."""
    wheels = fetch_wheels(platform)
    if unmet := unmet_requirements(wheels, PLATFORMS[platform][0]):
        sys.exit(f"The zip for {platform} would lack {', '.join(sorted(unmet))}: add to BUNDLED.")
    version = read_toml("blender_manifest.toml")["version"]
    result = destination / f"shadeloom-{version}-{platform}.zip"
    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        stage = Path(name)
        copy_files([*package_files(), Path("LICENSE")], stage)
        (stage / "wheels").mkdir()
        for wheel in wheels:
            (stage / "wheels" / name_in_zip(wheel)).write_bytes(wheel.read_bytes())
        listed = [f"./wheels/{name_in_zip(wheel)}" for wheel in wheels]
        added = {"platforms": [platform], "wheels": listed}
        manifest = "".join(f"{key} = {json.dumps(added[key], indent=2)}\n" for key in added)
        manifest += (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
        (stage / "blender_manifest.toml").write_text(manifest, encoding="utf-8")
        tool = (sys.executable, blender_tool())
        run(*tool, "build", "--source-dir", stage, "--output-filepath", result)
        run(*tool, "validate", result)
    if (size := result.stat().st_size) > MAX_BYTES:
        result.unlink()
        sys.exit(f"The zip for {platform} has {size} bytes, and may have {MAX_BYTES}.")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, action="append", help="default: all")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="default: dist/")
    arguments = parser.parse_args()
    for platform in arguments.platform or PLATFORMS:
        result = build(platform, arguments.output)
        print(f"{result}  {result.stat().st_size / 1e6:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
