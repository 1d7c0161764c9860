"""What a file is shipped for, and how small it is to be."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...bake.outputs import PROFILES, check_choice, check_qualities
from ...edsl.errors import ShadeloomError

FORMATS = ("png", "jpeg", "webp")
_READ_WEBP = (None, "web", "godot")
_SIZE = re.compile(r"(\d{1,12}(?:\.\d{0,9})?|\.\d{1,9}) *(?:([kmg])(i?))?(b?)", re.IGNORECASE)


@dataclass(frozen=True)
class Shipping:
    """With nothing set, a file stays as it is. Making one fails at once if it could not be met."""

    profile: str | None = None
    image: str | None = None  # one of FORMATS
    quality: int | None = None  # of colour; 100 loses nothing in WebP
    data_quality: int | None = None  # of normal maps and other data
    budget: int | None = None  # in bytes, for all the files
    keep: tuple[str, ...] = ()  # patterns for the names of nodes that stay by themselves

    def __post_init__(self) -> None:
        if self.profile is not None:
            check_choice("profile", self.profile, PROFILES)
        if self.image is not None:
            check_choice("image format of a glTF file", self.image, FORMATS)
        check_qualities(self.quality, self.data_quality)
        if self.image == "webp" and self.profile not in _READ_WEBP:
            raise ShadeloomError(f"{str(self.profile).title()} reads no WebP: write PNG or JPEG")
        if self.image == "png" and (self.quality or self.data_quality):
            raise ShadeloomError("PNG has no quality to set: write JPEG or WebP")
        if self.budget is not None and self.budget < 1:
            raise ShadeloomError(f"a budget must be above 0 bytes, not {self.budget}")

    @property
    def lossy_format(self) -> str:
        """What images become when they must be smaller. JPEG needs no extension."""
        return self.image or ("webp" if self.profile in ("web", "godot") else "jpeg")

    @property
    def format(self) -> str | None:
        """What images become in any case."""
        is_asked = self.image or self.quality or self.data_quality or self.profile == "web"
        return self.lossy_format if is_asked else None

    @property
    def reads_webp(self) -> bool:
        return self.profile in _READ_WEBP and self.image in (None, "webp")


def parse_bytes(text: str) -> int:
    """As 2MB, 500 kB or 1.5MiB. A kB has 1000 bytes, and a KiB 1024."""
    found = _SIZE.fullmatch(text.strip())
    if found and (found[2] or found[4]):  # A bare 2 is more likely meant as 2 MB than as 2 bytes.
        power = " kmg".index((found[2] or " ").lower())
        if size := round(float(found[1]) * (1024 if found[3] else 1000) ** power):
            return int(size)
    raise ShadeloomError(f"a budget is a size with its unit, as 2MB or 500kB, not '{text}'")


def size_text(size: int) -> str:
    """As "1.81 MB" and "121 kB"."""
    if size < 1000:
        return f"{size} bytes"
    return f"{size / 1e3:.3g} kB" if size < 999_500 else f"{size / 1e6:,.2f} MB"
