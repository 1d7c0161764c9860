"""Pictures of files as three.js decodes, animates and draws them."""

import base64
import io
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from support import browser


@contextmanager
def three_js(folder):
    """Gives a function from a file's name to its RGBA picture and its number of draw calls."""
    pages = Path(__file__).with_name("pages")
    with browser.serving({"pages": pages, "out": folder}) as address, browser.new_page() as page:
        page.goto(f"{address}/pages/posed.html")
        page.wait_for_function("window.pictureAt !== undefined")

        def picture(name, size, seconds=0):
            url, calls = page.evaluate("x => pictureAt(...x)", [f"/out/{name}", size, seconds])
            image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
            return np.asarray(image.convert("RGBA")) / 255, calls

        yield picture


def decibels(expected, found):
    covered = np.maximum(expected, found)[..., 3] > 0.5
    assert covered.mean() > 0.05
    return -10 * np.log10(np.mean((expected - found)[covered, :3] ** 2) + 1e-12)
