"""A Blender with a window, for `make test-window`: Debian 13's, unpacked into a cache folder.

    real_blender.py                 unpack it, if that has not been done
    real_blender.py COMMAND...      and run a command among its files, such as `blender --version`

The packages are only unpacked, never installed, which takes a fraction of a bootstrap's time.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SUITE = "trixie"
PACKAGES = (
    *("blender", "python3-numpy", "python3-requests", "dash", "coreutils"),
    *("libgl1-mesa-dri", "libglx-mesa0", "libegl1", "libegl-mesa0"),
    *("mesa-vulkan-drivers", "libvulkan1"),
)
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "shadeloom")
ROOT = CACHE / f"blender-{SUITE}-{hashlib.sha256(repr(PACKAGES).encode()).hexdigest()[:8]}"

# The mounts live in a namespace of their own and end with the command, so ROOT is safe to delete.
_ENTER = """
root=$1; shift
for folder in /dev /proc /tmp "$SHARED"; do
    mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder" || exit
done
exec chroot "$root" "$@"
"""


def mirror() -> str:
    """The address from which this machine takes Debian's main archive."""
    fields = ["--no-release-info", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)"]
    listing = subprocess.check_output(["apt-get", "indextargets", *fields], text=True)
    for address, release, component in map(str.split, filter(None, listing.splitlines())):
        if address.rstrip("/").endswith("/debian") and component == "main" and "-" not in release:
            return address
    sys.exit("apt knows no Debian mirror. Set BLENDER to a Blender of 4.2 or later instead.")


def download(scratch: Path) -> list[Path]:
    """The packages and all that they need, by an apt that keeps its state in `scratch`."""
    for folder in ("lists/partial", "archives/partial", "none"):
        (scratch / folder).mkdir(parents=True)
    (scratch / "status").touch()
    (scratch / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror()} {SUITE} main\n")
    # Read after the machine's own settings, such as its proxy, but without its hooks.
    settings = {
        "Dir::State::lists": scratch / "lists",
        "Dir::State::status": scratch / "status",
        "Dir::State::extended_states": scratch / "extended",
        "Dir::Cache": scratch,
        "Dir::Etc::sourcelist": scratch / "sources.list",
        "Dir::Etc::sourceparts": scratch / "none",
        "Debug::NoLocking": "true",
        "APT::Sandbox::User": "root",
        "Acquire::Retries": 3,
    }
    lines = [f"#clear APT::Update::Post-Invoke{ending};" for ending in ("", "-Success")]
    lines += [f'{name} "{value}";' for name, value in settings.items()]
    (scratch / "apt.conf").write_text("\n".join([*lines, ""]))
    apt = ["apt-get", "-qq", "-c", str(scratch / "apt.conf")]
    subprocess.run([*apt, "update"], check=True)
    install = ["install", "--yes", "--download-only", "--no-install-recommends"]
    subprocess.run([*apt, *install, *PACKAGES], check=True)
    return sorted((scratch / "archives").glob("*.deb"), key=lambda file: -file.stat().st_size)


def unpack(packages: Sequence[Path], root: Path) -> None:
    """Lay the files out, and do by hand the little that their install scripts would."""
    for name in ("bin", "lib", "lib64", "sbin"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")

    def extract(package: Path) -> None:
        script = 'dpkg-deb --fsys-tarfile "$0" | tar -x -C "$1" --keep-directory-symlink "$2" "$3"'
        skipped = ["--exclude=./usr/share/doc", "--exclude=./usr/share/locale"]
        subprocess.run(["sh", "-c", script, package, root, *skipped], check=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(extract, packages))
    for library in [*root.glob("usr/lib/*/blas/*.so.*"), *root.glob("usr/lib/*/lapack/*.so.*")]:
        (library.parent.parent / library.name).symlink_to(f"{library.parent.name}/{library.name}")


def set_up() -> None:
    """Fill ROOT, which appears whole or not at all."""
    if ROOT.is_dir():
        return
    if not shutil.which("apt-get") or not os.path.exists(KEYRING):
        sys.exit("This needs Debian's apt. Set BLENDER to a Blender of 4.2 or later instead.")
    print(f"Unpacking Debian {SUITE}'s Blender into {ROOT}", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        scratch = Path(name)
        unpack(download(scratch), scratch / "root")
        if not ROOT.is_dir():
            (scratch / "root").rename(ROOT)


def enter(command: Sequence[str]) -> None:
    """Become `command`, which sees ROOT's files, and this machine's /tmp and checkout."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    os.environ["SHARED"] = str(Path(__file__).resolve().parent.parent)
    os.environ["PATH"] = "/usr/bin:/usr/sbin:/bin:/sbin"
    shell = ["sh", "-c", _ENTER, "sh", str(ROOT), *command]
    os.execvp("unshare", ["unshare", "--mount", *as_root, *shell])


if __name__ == "__main__":
    set_up()
    if sys.argv[1:]:
        enter(sys.argv[1:])
