"""Run strict mypy on the package and on the scripts around it.

mypy names a package after its folder, and a checkout can have any name, so it checks a copy.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from project import ROOT, copy_files, package_files

SCRIPT_FOLDERS = ("tools", "examples", "benchmarks")


def check(folder: Path, *arguments: str) -> bool:
    """Print mypy's findings with the checkout's paths. True if there are none."""
    command = [sys.executable, "-m", "mypy", "--config-file", str(ROOT / "pyproject.toml")]
    command += ["--cache-dir", str(ROOT / ".mypy_cache"), *arguments]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    print(re.sub(r"^shadeloom[/\\]", "", done.stdout, flags=re.MULTILINE), end="")
    return done.returncode == 0


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        copy_files(package_files(), copy / "shadeloom")
        results = [check(copy, "--package", "shadeloom")]
        for folder in SCRIPT_FOLDERS:
            if scripts := [path.relative_to(ROOT) for path in (ROOT / folder).rglob("*.py")]:
                copy_files(scripts, copy)
                # Examples are shader code, where `sh.name` is Any.
                lenient = ["--no-warn-return-any"] if folder == "examples" else []
                results.append(check(copy, "--follow-imports=silent", *lenient, folder))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
