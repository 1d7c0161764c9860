"""What the tools know about the repository. pyproject.toml is the one list of what ships."""

from __future__ import annotations

import shutil
import tomllib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "constraints.txt"


def read_toml(name: str) -> dict[str, Any]:
    """A TOML file of the repository's root."""
    return tomllib.loads((ROOT / name).read_text(encoding="utf-8"))


def package_files() -> list[Path]:
    """The files of the package, relative to the root."""
    patterns = read_toml("pyproject.toml")["tool"]["setuptools"]["package-data"]["shadeloom"]
    return sorted(
        path.relative_to(ROOT)
        for pattern in ["*.py", *patterns]
        for path in ROOT.glob(pattern.replace("**", "**/*"))
        if path.is_file() and "__pycache__" not in path.parts
    )


def copy_files(files: list[Path], destination: Path) -> None:
    """Copy files of the repository to the same places under another folder."""
    for file in files:
        (destination / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / file, destination / file)
