"""What is found under a model's name by mistake, and a temporary folder without room."""

import errno
import gzip
import os
import tempfile
from pathlib import Path

import pytest
from support.command import call

from shadeloom.edsl.errors import ShadeloomError
from shadeloom.files.writing import write_file
from shadeloom.runtime.scratch import temporary_folder


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b" \r\n", "it is empty"),
        (gzip.compress(b"glTF"), "compressed with gzip"),
        (b"PK\x03\x04...", "a zip archive"),
        (b"\xef\xbb\xbf\n<!DOCTYPE html><title>404</title>", "a web page"),
        (b"<HTML>", "a web page"),
        (b"BLENDER-v402", "it is a .blend"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b'{"asset": {"version": "2"}}', 'version must be written "2.0", not "2"'),
        (b'{"asset": {"version": 2}}', 'version must be written "2.0", not 2'),
    ],
)
def test_another_kind_of_file_is_named(capfd, tmp_path, content, message):
    (model := tmp_path / "model.glb").write_bytes(content)
    told = call(capfd, "bake --material oak -o", tmp_path / "out.glb", model, status=1).err
    assert message in told and "model.glb" in told


def run_out(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_temporary_folder_is_told_apart_from_a_full_output(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "replace", run_out)
    for write in (run_out, lambda path: write_file(path, b".")):
        with pytest.raises(ShadeloomError, match=r"temporary folder .* is full.* (TMPDIR|TEMP)$"):
            with temporary_folder() as folder:
                write(folder / "file")
        assert not folder.exists()
    with pytest.raises(ShadeloomError, match="the disk is full"), temporary_folder():
        write_file(tmp_path / "output", b".")


def test_a_temporary_folder_that_is_gone_is_told(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(Path(tmp_path, "gone")))
    with pytest.raises(ShadeloomError, match="no temporary folder can be"), temporary_folder():
        pass
