"""The wheel and a git URL give a whole, working package, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.validator import assert_valid

ROOT = Path(__file__).parents[2]
NOT_SHIPPED = {".ci", "benchmarks", "docs", "examples", "tests", "tools"}
PIP = (sys.executable, "-m", "pip", "--quiet")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def toml(name):
    return tomllib.loads((ROOT / name).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def files():
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
    return [Path(name) for name in listing.split("\0") if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def checkout(files, tmp_path_factory):
    """The working tree as it is now, committed to a repository of another name."""
    folder = tmp_path_factory.mktemp("some-checkout")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, folder / file)
    git = ("git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]):
        run(*git, *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, checkout)
    (wheel,) = folder.glob("*.whl")
    return wheel


def test_the_wheel_holds_the_whole_package_and_nothing_else(files, wheel):
    expected = {
        f"shadeloom/{file.as_posix()}"
        for file in files
        if file.parts[0] not in NOT_SHIPPED
        and (len(file.parts) > 1 or file.suffix in (".py", ".typed"))
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_command_bakes(origin, wheel, checkout, tmp_path):
    target = tmp_path / "site"
    source = wheel if origin == "wheel" else f"git+{checkout.as_uri()}"
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", target, source)
    command = shutil.which("shadeloom", path=target / "bin")
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(target)}}
    presets = json.loads(run(command, "presets", "--json", **options))
    assert Path(presets[0]["path"]).is_relative_to(target)
    bake = ["bake", "plane", "--material", "rusty_paint", "--size", "16", "-o", "out.glb"]
    run(command, *bake, **options)
    assert assert_valid(tmp_path / "out.glb")["info"]["hasTextures"]


def test_the_manifest_and_the_package_agree():
    manifest, project = toml("blender_manifest.toml"), toml("pyproject.toml")["project"]
    assert (manifest["id"], manifest["version"]) == (project["name"], project["version"])
    assert manifest["license"] == [f"SPDX:{project['license']}"]


def test_every_installed_dependency_is_pinned():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pinned = {canonicalize_name(line.partition("==")[0]) for line in lines if "==" in line}
    project = toml("pyproject.toml")["project"]
    extras = project["optional-dependencies"].values()
    waiting = [*project["dependencies"], *(text for extra in extras for text in extra)]
    needed = set()
    while waiting:
        requirement = Requirement(waiting.pop())
        name = canonicalize_name(requirement.name)
        if name in needed or (requirement.marker and not requirement.marker.evaluate()):
            continue
        needed.add(name)
        for distribution in metadata.distributions(name=name):
            waiting += distribution.requires or []
    assert "cffi" in needed
    assert needed - pinned == set()
