import errno
import os
from pathlib import Path

import pytest
from support.files import contents

from shadeloom.edsl.errors import ShadeloomError
from shadeloom.files.writing import check_writable, safe_name, safe_names, write_file, write_files


@pytest.fixture
def files(tmp_path):
    (tmp_path / "old").write_bytes(b"before")
    return {tmp_path / "old": b"1", tmp_path / "sub" / "new": b"2", tmp_path / "last": b"3" * 9999}


def test_files_replace_old_ones_and_leave_nothing_else(tmp_path, files):
    check_writable(tmp_path / "a" / "b" / "c")
    assert write_files(files) == list(files)
    assert contents(tmp_path) == {"old": b"1", "sub": False, "new": b"2", "last": b"3" * 9999}


def test_running_out_of_room_changes_nothing(tmp_path, files):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(ShadeloomError, match=r"cannot write .*last: the file is larger"):
            write_files(files)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == {"old": b"before"}


@pytest.mark.parametrize(
    ("fault", "raised", "message"),
    [
        (OSError(errno.ENOSPC, ""), ShadeloomError, "the disk is full"),
        (OSError(errno.EACCES, ""), ShadeloomError, "read-only"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_fault_at_the_last_step_is_undone(tmp_path, files, monkeypatch, fault, raised, message):
    def replace(source, target, real=os.replace):
        if Path(target).name == "last":
            raise fault
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(raised, match=message):
        write_files(files)
    assert contents(tmp_path) == {"old": b"before"}


def test_paths_that_cannot_be_files(tmp_path, files):
    with pytest.raises(ShadeloomError, match="it is a folder"):
        write_file(tmp_path, b"")
    with pytest.raises(ShadeloomError, match="cannot write"):
        check_writable(tmp_path / "old" / "inside")


def test_names_from_a_scene_stay_names():
    assert safe_name("../../a b") == "a_b"
    assert safe_name("Würfel.001") == "Würfel_001"
    assert [safe_name(name) for name in ("", "NUL", "-rf")] == ["unnamed", "NUL_", "rf"]
    assert len(safe_name("木" * 300).encode()) <= 120
    assert safe_names(["a/b", "a:b", "A_B", "a_b_2"]) == ["a_b", "a_b_2", "A_B_3", "a_b_2_2"]
