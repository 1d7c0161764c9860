"""The zip for this platform installs offline into a Blender that has nothing else, and bakes."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.bpy

ROOT = Path(__file__).parents[2]
SYSTEM = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]
PLATFORM = f"{SYSTEM}-{'arm64' if platform.machine() in ('arm64', 'aarch64') else 'x64'}"
SCRIPT = """
from shadeloom import *
from tints import RED

@material
def ramp(sh, s: Surface) -> PBR:
    return PBR(base_color=Color(RED, s.uv.x, 0.0))
"""


def run(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=300, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    if built := os.environ.get("SHADELOOM_ZIPS"):  # outside Wine, which has no pip
        return next((ROOT / built).glob(f"*-{PLATFORM}.zip"))
    folder = tmp_path_factory.mktemp("dist")
    tool = ROOT / "tools/build_extension.py"
    run(sys.executable, tool, "--platform", PLATFORM, "--output", folder)
    (archive,) = folder.glob("*.zip")
    return archive


def link_distribution(name, site):
    """Make an installed package and what it requires visible in another site-packages."""
    distribution = metadata.distribution(name)
    for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
        source = Path(distribution.locate_file(top))
        if (site / top).exists():
            continue
        if os.name == "nt":  # where few users may make links
            (shutil.copytree if source.is_dir() else shutil.copy)(source, site / top)
        else:
            (site / top).symlink_to(source)
    for requirement in map(Requirement, distribution.requires or []):
        if requirement.marker is None or requirement.marker.evaluate():
            link_distribution(requirement.name, site)


@pytest.fixture
def bare_python(tmp_path):
    folder = tmp_path / "bare"
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    link_distribution("bpy", Path(paths["purelib"]))
    return Path(paths["scripts"], "python")


def test_the_zip_has_wheels_for_both_pythons_and_leaves_numpy_to_blender(archive):
    with zipfile.ZipFile(archive) as opened:
        names = opened.namelist()
    assert {"LICENSE", "blender_manifest.toml", "presets/materials/rusty_paint.py"} <= set(names)
    assert {name.split("-")[-2] for name in names if "wheels/cffi" in name} == {"cp311", "cp313"}
    assert [name for name in names if name.startswith(("wheels/numpy", "tests/"))] == []


def test_the_zip_installs_offline_and_bakes(archive, bare_python, tmp_path):
    (tmp_path / "ramp.py").write_text(SCRIPT)
    (tmp_path / "tints.py").write_text("RED = 0.5")
    (tmp_path / "user").mkdir()
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "user")}
    environment.pop("PYTHONPATH", None)
    driver, result = Path(__file__).with_name("in_bare_blender.py"), tmp_path / "result.json"
    run(bare_python, driver, archive, tmp_path / "ramp.py", result, cwd=tmp_path, env=environment)
    assert json.loads(result.read_text()) == {
        "before": [],
        "enabled": True,
        "outcomes": ["FINISHED"] * 4,
        "compressed": True,
        "webp": "WEBPVP8L",  # the lossless kind
        "imported": ["xatlas", "cachetools"],
        "texel": pytest.approx([188, 193, 0, 255], abs=1),  # linear 0.5, and u = 8.5 / 16
        "policy": {},
        "aliased": False,
    }
