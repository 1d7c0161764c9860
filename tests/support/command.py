"""Calling the command in this process, so that all tests share one worker."""

import numpy as np
from PIL import Image

from shadeloom.cli.main import main


def call(capfd, line, *more, status=0):
    """`line` is split at spaces, and `more` is not. Gives what was printed."""
    capfd.readouterr()
    found = main([*line.split(), *map(str, more)])
    captured = capfd.readouterr()
    assert found == status, captured.err
    assert "Traceback" not in captured.err
    assert "fault in Shadeloom" not in captured.err
    return captured


def texel(path):
    return np.asarray(Image.open(path).convert("RGB"))[4, 4].tolist()
