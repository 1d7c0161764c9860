"""Patterns for the names of a folder's maps, as T_{object}_N."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ..edsl.errors import ShadeloomError

SHORT = {
    "base_color": "BC",
    "normal": "N",
    "orm": "ORM",
    "mask": "MASK",
    "emission": "E",
    "height": "H",
    "roughness": "R",
    "metallic": "M",
    "occlusion": "O",
    "alpha": "A",
    "ao": "AO",
}
_FIELD = re.compile(r"\{(object|map|short)\}")
_LONGEST = 80


@dataclass(frozen=True)
class MapNames:
    """One pattern for all maps, and others for single ones."""

    usual: str = "{object}_{map}"
    own: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, texts: Iterable[str], maps: Collection[str]) -> MapNames:
        """Each text is PATTERN, or MAP=PATTERN for one of `maps`."""
        patterns = {}
        for text in texts:
            name, _, pattern = (part.strip() for part in text.rpartition("="))
            if name and name not in maps:
                raise ShadeloomError(f"there is no map '{name}' to name: {', '.join(maps)}")
            _check(pattern, is_for_all=not name)
            patterns[name] = pattern
        return cls(patterns.pop("", cls.usual), patterns)

    def stem(self, set_stem: str, name: str) -> str:
        values = {"object": set_stem, "map": name, "short": SHORT.get(name, name)}
        return _FIELD.sub(lambda found: values[found[1]], self.own.get(name, self.usual))


def _check(pattern: str, is_for_all: bool) -> None:
    fields = _FIELD.findall(pattern)
    if not re.fullmatch(r"[\w-]*", _FIELD.sub("", pattern)) or len(pattern.encode()) > _LONGEST:
        raise ShadeloomError(
            f"a name is up to {_LONGEST} letters, digits, - and _, with {{object}}, {{map}} or "
            f"{{short}}, and has no suffix: '{pattern}'"
        )
    if fields.count("object") != 1:
        raise ShadeloomError(f"the name '{pattern}' needs {{object}} once, to tell the sets apart")
    if is_for_all and len(fields) == 1:
        raise ShadeloomError(
            f"the name '{pattern}' would be the same for all maps: use {{map}} or {{short}} in it, "
            f"or say which map it is for, as normal={pattern}"
        )
