"""Text blocks of generated code. Once someone has edited one, it is theirs."""

from __future__ import annotations

import hashlib
from typing import Any

_DIGEST = "shadeloom_digest"  # a custom property: of the content as it was written


def write(text: Any, code: str) -> None:
    """Fill a text block, and note what it then holds."""
    text.from_string(code)
    text.cursor_set(0)
    text[_DIGEST] = _digest(text)


def is_unedited(text: Any) -> bool:
    """Whether it holds just what `write` put there, and so may be replaced."""
    return text.library is None and text.get(_DIGEST) == _digest(text)


def _digest(text: Any) -> str:
    return hashlib.sha256(text.as_string().encode(errors="surrogatepass")).hexdigest()
