"""WGSL as FXC gets it gives the same numbers, and FXC's results keep on disk.

That FXC accepts these forms is for `make test-windows` to show.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import local_arrays

from shadeloom.runtime.worker.fxc.cache import Cache
from shadeloom.runtime.worker.fxc.copies import storing_through_copies
from shadeloom.runtime.worker.fxc.long_stores import storing_in_loops
from shadeloom.runtime.worker.fxc.spilling import spilled


def test_each_form_gives_the_same_numbers():
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("as_for_fxc.py")],
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert all(each["differing"] == 0 and each["kinds"] > 10 for each in report.values()), report
    kept = {name for name, each in report.items() if not each["spills"]}
    assert kept == {"small stack", "nested", "long elements"}


def test_the_rewritings_keep_each_line_in_its_place():
    for kernel, rewrite, mark in (
        (local_arrays.nested, storing_through_copies, "copy__"),
        (local_arrays.long_elements, storing_in_loops, "gathered__"),
        (local_arrays.constants, lambda text: spilled(text, 0, 3, (64, 1, 1)).source, "spill__"),
    ):
        source = kernel.program().source
        changed = rewrite(source)
        assert mark in changed
        assert len({x[: x.rindex("out_set(")].count("\n") for x in (source, changed)}) == 1


def test_memory_that_threads_share_is_never_copied():
    source = """var<workgroup> pile: Pile;
    fn f(i: i32) { let p = &pile; pile.items[i] = 1; (*p).items[i] = 2; }
    fn g(i: i32) { var pile = Pile(); }"""
    assert storing_through_copies(source) == source


def test_a_damaged_or_misplaced_entry_is_never_given(tmp_path):
    cache = Cache(tmp_path / "new")
    cache.save(b"key", b"code")
    (file,) = (tmp_path / "new").iterdir()
    whole = file.read_bytes()
    assert Cache(tmp_path / "new").load(b"key") == b"code" and cache.load(b"other") is None
    cache.save(b"other", b"other code")
    (other,) = set((tmp_path / "new").iterdir()) - {file}
    for damaged in (b"", whole[:-1], whole[:-1] + b"?", bytes(len(whole)), other.read_bytes()):
        file.write_bytes(damaged)
        assert cache.load(b"key") is None
    cache.save(b"key", b"code")
    assert cache.load(b"key") == b"code"


def test_a_folder_that_cannot_be_made_only_keeps_nothing(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "folder")
    cache.save(b"key", b"code")
    assert cache.load(b"key") is None


def test_a_full_cache_drops_what_has_gone_unused_for_longest(tmp_path):
    cache = Cache(tmp_path, most_bytes=2500)
    for key in (b"used", b"unused"):
        cache.save(key, bytes(1000))
    for file in tmp_path.iterdir():
        os.utime(file, (1e9, 1e9))
    assert cache.load(b"used")
    cache.save(b"new", bytes(1000))
    assert [key for key in (b"used", b"unused", b"new") if cache.load(key)] == [b"used", b"new"]


def test_users_of_one_folder_see_an_entry_whole_or_not_at_all(tmp_path):
    def use(number):
        cache, key = Cache(tmp_path, most_bytes=250_000), bytes([number % 3])
        cache.save(key, key * 100_000)
        return cache.load(key) in (None, key * 100_000)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(use, range(100)))
    assert len(list(tmp_path.iterdir())) <= 3
