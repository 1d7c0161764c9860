"""The contact sheet, in a browser."""

import numpy as np
import pytest
from batches import report, write_jobs
from PIL import Image

from shadeloom.cli.main import main

NAME = "<img src=x onerror=throw(1)> é&amp;\"'#%41"


@pytest.mark.posix  # Windows allows no such names.
def test_pictures_load_links_work_and_names_stay_text(tmp_path):
    browser = pytest.importorskip("support.browser")
    quoted = NAME.replace('"', '\\"')
    jobs = f'output = "{quoted}.glb"', f'output = "{quoted}/"', f'input = "<b>{quoted}.glb"'
    assert main(["batch", write_jobs(tmp_path, *jobs)]) == 1
    picture = np.asarray(Image.open(tmp_path / "baked" / report(tmp_path)["jobs"][0]["picture"]))
    red_over_green = picture[..., 0].astype(int) - picture[..., 1]
    assert red_over_green.max() > 50 and red_over_green.min() < -50
    with browser.serving({"baked": tmp_path / "baked"}) as address, browser.new_page() as page:
        page.goto(f"{address}/baked/index.html")
        names = page.locator(".name").all_inner_texts()
        assert names == [f"<b>{NAME}.glb", f"{NAME}.glb", f"{NAME}/"]
        assert f"<b>{NAME}.glb" in page.locator(".error").inner_text()
        page.wait_for_load_state("networkidle")
        widths = page.locator("img").evaluate_all("all => all.map(each => each.naturalWidth)")
        assert widths == [256, 8]
        link = page.locator(".name a").first.evaluate("each => each.href")
        assert page.request.get(link).body()[:4] == b"glTF"
