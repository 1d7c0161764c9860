"""The contact sheet: one page without scripts, in which every name is only text."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

_HEAD = (
    b'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
    b'<meta name="viewport" content="width=device-width">\n'
    b'<meta http-equiv="Content-Security-Policy" content="script-src \'none\'">\n'
)
_STYLE = """
:root { color-scheme: light dark; --card: #8881; --bad: #d23c3c; --warn: #b97a00 }
body { font: 14px/1.4 system-ui, sans-serif; margin: 24px }
h1 { font-size: 20px; margin: 0; overflow-wrap: anywhere }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)); gap: 16px }
figure { margin: 0; background: var(--card); border-radius: 8px; overflow: hidden }
figure.failed { outline: 2px solid var(--bad) }
img, .blank { display: grid; width: 100%; aspect-ratio: 1; object-fit: contain; background: #8882 }
.blank { place-items: center; color: GrayText; white-space: pre-wrap }
.failed .blank { color: var(--bad); font-weight: 600 }
figcaption { padding: 8px 10px; overflow-wrap: anywhere }
figcaption p { margin: 3px 0; white-space: pre-wrap }
.name { font-weight: 600 } .detail, details { opacity: .75; font-size: 12px }
.error { color: var(--bad) } .warning { color: var(--warn) }
"""


def contact_sheet(title: str, counts: str, report: str, jobs: Sequence[Mapping[str, Any]]) -> bytes:
    """A page for the jobs of the report of that name, with those that failed first."""
    cards = "\n".join(map(_card, sorted(jobs, key=lambda job: job["status"] != "failed")))
    body = (
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n<h1>{escape(title)}</h1>\n"
        f'<p>{escape(counts)}. <a href="{report}">Report</a></p>\n'
        f"<main>\n{cards}\n</main>\n</html>\n"
    ).encode(errors="replace")
    return _HEAD + _seal(body) + b"\n" + body


def is_unedited_sheet(page: bytes) -> bool:
    """Whether a batch wrote this page, and nobody has changed it since."""
    page = page.replace(b"\r\n", b"\n")  # as a checkout on Windows may have it
    if not page.startswith(_HEAD):
        return False
    first, _, body = page.removeprefix(_HEAD).partition(b"\n")
    if first.startswith(b"<title>"):  # Shadeloom 0.1.0 wrote no seal.
        return b'. <a href="report.json">Report</a></p>\n<main>\n<figure class="' in body
    return first == _seal(body)


def _seal(body: bytes) -> bytes:
    digest = hashlib.sha256(body.replace(b"\r\n", b"\n")).hexdigest()
    return f'<meta name="generator" content="Shadeloom" data-sha256="{digest}">'.encode()


def _link(name: str) -> str:
    return "./" + quote(os.fsencode(name))


def _lines(kind: str, texts: Sequence[str]) -> str:
    return "".join(f'<p class="{kind}">{escape(text)}</p>' for text in texts if text)


def _card(job: Mapping[str, Any]) -> str:
    status, name = escape(job["status"]), escape(job["output"])
    picture = f'<div class="blank">{"no picture" if job["files"] else status}</div>'
    if job["picture"]:
        picture = f'<img src="{_link(job["picture"])}" alt="{name}" loading="lazy">'
    if job["files"]:
        name = f'<a href="{_link(job["output"])}">{name}</a>'
    options = [flag.removeprefix("--").removeprefix("set=") for flag in job["options"]]
    took = f" in {job['seconds']:.1f} s" if job["status"] == "baked" else ""
    details = [f"{os.path.basename(job['input'])}: {job['status']}{took}", ", ".join(options)]
    remarks = ""
    for kind, texts in (("warning", job["warnings"]), ("note", job["notes"])):
        if texts:
            label = f"{len(texts)} {kind}{'s' * (len(texts) > 1)}"
            remarks += f'<details class="{kind}"><summary>{label}</summary>'
            remarks += f"{_lines(kind, texts)}</details>"
    return (
        f'<figure class="{status}">{picture}<figcaption><p class="name">{name}</p>'
        f"{_lines('detail', details)}{_lines('error', [job['error']])}{remarks}"
        "</figcaption></figure>"
    )
