"""Lets Mesa 22's software driver read a kernel's inputs from textures.

It reads a storage buffer a word and a thread at a time, and stalls the processor on each: one word
costs as much as an octave of noise. It fetches texels for all threads at once. So each input is
mirrored in a texture, which is filled again whenever its buffer may have changed.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import wgpu

_ROW_BITS = 12  # A texture has at most 2 ** 14 rows, and a buffer 2 ** 25 words.
_FORMATS = {1: "r32uint", 2: "rg32uint", 4: "rgba32uint"}
_KEPT_BYTES = 64 << 20
_MOST_KEPT = 256
_INPUT = re.compile(
    r"^@group\(0\) @binding\((\d+)\) var<storage, read> (\w+): array<([fiu]32|vec([24])[fiu])>;$",
    re.MULTILINE,
)
_AS_TEXTURE = (
    "@group(0) @binding({slot}) var {name}: texture_storage_2d<{format}, read>; "
    "fn {name}__fetch(i: i32) -> {kind} {{ return bitcast<{kind}>("
    "textureLoad({name}, vec2i(i & {mask}, i >> {bits}u)).{parts}); }}"
)


def binding_for(width: int) -> dict[str, Any]:
    """As a storage texture, which has no mipmaps: finding the level would be half of a fetch."""
    return {"storage_texture": {"access": "read-only", "format": _FORMATS[width]}}


def are_faster_on(adapter: Mapping[str, Any]) -> bool:
    """Later versions of Mesa read buffers, and call on textures, in other ways."""
    return "llvmpipe" in adapter["name"] and adapter["driver"].startswith("Mesa 22.")


def inputs_as_textures(source: str, writable: Sequence[bool]) -> tuple[str, dict[int, int]]:
    """The source, changed line for line, and by each changed slot the words in its element.

    A buffer stays one unless its name is only ever followed by an index.
    """
    inputs = {
        found[2]: found
        for found in _INPUT.finditer(source)
        if 0 < int(found[1]) <= len(writable) and not writable[int(found[1]) - 1]
    }
    words = Counter(re.findall(r"\w+\[?", source))
    pointed_at = set(re.findall(r"&[\s(]*(\w+)", source))
    widths: dict[int, int] = {}
    for name, found in inputs.items():
        if words[name] == 1 and name not in pointed_at and f"{name}__fetch" not in source:
            slot, kind, width = int(found[1]), found[3], int(found[4] or 1)
            sizes = {"mask": 2**_ROW_BITS - 1, "bits": _ROW_BITS, "parts": "xyzw"[:width]}
            declared = _AS_TEXTURE.format(
                slot=slot, name=name, kind=kind, format=_FORMATS[width], **sizes
            )
            source, widths[slot] = _fetching(source.replace(found[0], declared), name), width
    return source, widths


def _fetching(text: str, name: str) -> str:
    for found in reversed(list(re.finditer(rf"{name}\[(?<!\w{name}\[)", text))):
        end, depth = found.end(), 1
        while depth and end < len(text):
            depth += {"[": 1, "]": -1}.get(text[end], 0)
            end += 1
        index = text[found.end() : end - 1]
        text = f"{text[: found.start()]}{name}__fetch(i32({index})){text[end:]}"
    return text


@dataclass(eq=False)
class _Mirror:
    texture: Any
    view: Any
    shape: tuple[int, int, int]  # rows, texels in a row, and words in a texel
    is_current: bool = False

    @property
    def nbytes(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2] * 4


class Mirrors:
    """The textures. `commands` gives an encoder outside any pass; `on_drop` hears of lost views."""

    def __init__(
        self, device: Any, commands: Callable[[], Any], on_drop: Callable[[], None]
    ) -> None:
        self._device, self._commands, self._on_drop = device, commands, on_drop
        self._kept: dict[tuple[Any, int], _Mirror] = {}  # the least recently used first
        self._spare: list[_Mirror] = []

    def outdate(self, buffer: Any) -> None:
        """Notes that a buffer is written."""
        for width in _FORMATS:
            if mirror := self._kept.get((buffer, width)):
                mirror.is_current = False

    def free(self, buffer: Any) -> None:
        """Its textures serve other buffers, as new memory takes longer to clear than to fill."""
        keys = [(buffer, width) for width in _FORMATS]
        self._spare += [self._kept.pop(key) for key in keys if key in self._kept]

    def views(self, buffers: list[Any], widths: Iterable[tuple[int, int]]) -> dict[int, Any]:
        """By slot, for one dispatch: textures that will hold what these buffers hold now."""
        wanted = {slot: (buffers[slot - 1], width) for slot, width in widths}
        for key in wanted.values():
            mirror = self._kept.pop(key) if key in self._kept else self._unused(*key)
            self._kept[key] = mirror
            if not mirror.is_current:
                self._fill(mirror, key[0])
        self._trim(len(set(wanted.values())))
        return {slot: self._kept[key].view for slot, key in wanted.items()}

    def _unused(self, buffer: Any, width: int) -> _Mirror:
        texels = max(buffer.size // (4 * width), 1)
        across = min(1 << (texels - 1).bit_length(), 2**_ROW_BITS)
        # The driver compiles a shader again if a side turns into a power of two, or out of one.
        shape = max(-(-texels // across) | 1, 3), across, width
        if mirror := next((each for each in self._spare if each.shape == shape), None):
            self._spare.remove(mirror)
            mirror.is_current = False
            return mirror
        usage = wgpu.TextureUsage.STORAGE_BINDING | wgpu.TextureUsage.COPY_DST
        size = shape[1], shape[0], 1
        texture = self._device.create_texture(size=size, format=_FORMATS[width], usage=usage)
        return _Mirror(texture, texture.create_view(), shape)

    def _fill(self, mirror: _Mirror, buffer: Any) -> None:
        _, across, width = mirror.shape
        rows, rest = divmod(buffer.size // (4 * width), across)
        stride = max(across * 4 * width, 256)
        for row, size in ((0, (across, rows, 1)), (rows, (rest, 1, 1))):
            if all(size):
                source = {"buffer": buffer, "offset": row * stride, "bytes_per_row": stride}
                target = {"texture": mirror.texture, "origin": (0, row, 0)}
                self._commands().copy_buffer_to_texture(source, target, size)
        mirror.is_current = True

    def _trim(self, in_use: int) -> None:
        every = [*self._spare, *self._kept.values()]
        excess, count = sum(each.nbytes for each in every) - _KEPT_BYTES, len(every)
        while (excess > 0 or count > _MOST_KEPT) and count > in_use:
            dropped = self._spare.pop(0) if self._spare else self._kept.pop(next(iter(self._kept)))
            excess, count = excess - dropped.nbytes, count - 1
            self._on_drop()
