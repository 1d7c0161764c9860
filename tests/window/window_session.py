"""`make test-window`. The file's name keeps it out of `make test`."""

from support.validator import assert_valid
from windows import play


def test_an_artists_session(tmp_path):
    play("artist", tmp_path, (1280, 1024))
    assert_valid(tmp_path / "model.glb")
