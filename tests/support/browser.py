"""Headless Chromium, with WebGL 2 and WebGPU in software, on pages served from this machine."""

import os
import shutil
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

THREE = Path(__file__).parent / "npm/node_modules/three"
FLAGS = [
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-unsafe-swiftshader",
]


@contextmanager
def serving(folders):
    """The address of a loopback server with each folder under its name, and three.js as /three."""
    folders = {"three": THREE, **folders}

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            name, _, rest = unquote(urlsplit(path).path).lstrip("/").partition("/")
            return str(Path(folders[name], rest)) if name in folders else ""

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def new_page(flags=FLAGS):
    """A Playwright page. An exception that its scripts leave uncaught fails the test."""
    chromium = shutil.which("chromium")
    if not chromium and os.name == "nt":
        pytest.skip("needs Chromium on PATH")
    assert chromium, "the browser's tests need Chromium"
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page()
        page.set_default_timeout(180_000)
        page.on("pageerror", errors.append)
        try:
            yield page
        finally:
            browser.close()
    assert not errors, errors
