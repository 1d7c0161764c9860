"""three.js: a module with a subclass of its physical material, that module's types, and a page."""

from __future__ import annotations

import base64
import html
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...edsl.errors import ShadeloomError
from ...edsl.live.interface import CLOCK, LiveFunction
from ...edsl.tracer.names import identifier
from ...files.png import encode_png
from ..controls import CENTER, SIZE, Control
from ..live import Live
from ..pictures import MASKS, labelled
from .chunks import MASK_SAMPLER, OWN_UNIFORMS, shader_chunks

_MOST_SAMPLERS = 12  # of WebGL's 16. three.js needs some for its lights and shadows.
_MOST_UV_SETS = 11  # of WebGL's 16 attributes, beside the position, normal, tangent and skin
_MOST_EMBEDDED = 64 << 20  # bytes in a page
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
_MEDIA_TYPES = {".png": "image/png", ".js": "text/javascript"}


def files(live: Live, stem: str) -> dict[str, bytes]:
    function = live.function("glsl")
    if (count := len(function.samplers) + bool(live.masks)) > _MOST_SAMPLERS:
        raise ShadeloomError(
            f"{live.name} reads {count} images, and three.js has room for {_MOST_SAMPLERS}: bake it"
        )
    live.require_uv_sets(_MOST_UV_SETS, "WebGL")
    images, assets = _images(live, function)

    def module(url_of: Callable[[str], str]) -> str:
        listed = (
            f"\n  {{ {_members(entry)}{f', url: {url_of(ending)}' if ending else ''} }},"
            for entry, ending in images
        )
        chunks = shader_chunks(live, function)
        return _filled(
            "material.js",
            name=_json(live.name),
            settings=_json(_settings(live), indent=2),
            parameters="".join(
                f"\n  {_json(each.key)}: {{ {_members(_described(each, uniform))} }},"
                for each, uniform in _controls(live, function)
            ),
            is_animated=_json(any(each.role == CLOCK for each in function.inputs)),
            images="".join(listed),
            chunks="".join(f"\n  {name}: `\n{_in_template(x)}`," for name, x in chunks.items()),
        )

    def beside(ending: str) -> str:
        return _json("./" + quote(stem + ending))

    code = module(lambda ending: f"new URL({beside(ending)}, import.meta.url).href").encode()
    urls = {ending: beside(ending) for ending in (".js", ".glb")}
    # Browsers let a page on a disk read no other file, so it holds copies of them.
    if sum(map(len, [live.model, *assets.values()])) <= _MOST_EMBEDDED:
        whole = module(lambda ending: _data_url(ending, assets[ending])).encode()
        urls = {".js": _data_url(".js", whole), ".glb": _data_url(".glb", live.model)}
    else:
        live.notes.append("The page is too large to hold its files, so open it from a web server")
    title = html.escape(live.name)
    page = _filled("page.html", title=title, module=urls[".js"], model=urls[".glb"])
    types = "".join(_typed(each) for each, _ in _controls(live, function))
    texts = {".d.ts": _filled("material.d.ts", parameters=types), ".html": page}
    return {".js": code, **{k: x.encode(errors="replace") for k, x in texts.items()}, **assets}


def _filled(name: str, /, **texts: str) -> str:
    """In one pass, so that no text is taken for a placeholder."""
    template = (Path(__file__).parent / f"{name}.in").read_text(encoding="utf-8")
    return _PLACEHOLDER.sub(lambda found: texts[found[1]], template)


def _json(value: Any, indent: int | None = None) -> str:
    """Safe in a script of a page, too."""
    return json.dumps(value, indent=indent).replace("<", "\\u003c")


def _members(entry: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}: {_json(value)}" for key, value in entry.items() if value is not None)


def _in_template(text: str) -> str:
    return re.sub(r"[\\`$]", r"\\\g<0>", text)


def _data_url(ending: str, data: bytes) -> str:
    kind = _MEDIA_TYPES.get(ending[ending.rindex(".") :], "application/octet-stream")
    return f'"data:{kind};base64,{base64.b64encode(data).decode()}"'


def _settings(live: Live) -> dict[str, Any]:
    """Each feature's own factor only turns it on. The shader replaces it."""
    features = {
        "clearcoat": "clearcoat",
        "sheen": "sheen_color",
        "transmission": "transmission",
        "anisotropy": "anisotropy",
        "iridescence": "iridescence",
    }
    found: dict[str, Any] = {"name": identifier(live.name)}  # which three.js pastes into its GLSL
    found["side"] = 2 if live.material.double_sided else 0
    found |= {name: 1 for name, channel in features.items() if channel in live.channels}
    blending = {"MASK": {"alphaTest": 0.5}, "BLEND": {"transparent": True, "depthWrite": False}}
    return found | blending.get(live.alpha_mode, {})  # type: ignore[operator]


def _controls(live: Live, function: LiveFunction) -> list[tuple[Control, str]]:
    """Those that it reads, with their uniforms."""
    names = {each.parameter: each.name for each in function.uniforms}
    names |= {name: OWN_UNIFORMS[name] for name in (CENTER, SIZE)}
    return [(each, names[name]) for name, each in live.controls.items() if name in names]


def _described(control: Control, uniform: str) -> dict[str, Any]:
    numbers = control.numbers
    return {
        "type": control.layout.name,
        "value": numbers if numbers[1:] else numbers[0],
        "min": control.min,
        "max": control.max,
        "label": control.label,
        "description": control.description or None,
        "uniform": uniform,
    }


def _typed(control: Control) -> str:
    count, single = len(control.numbers), "boolean" if control.layout.scalar == "bool" else "number"
    kind = "THREE.Color" if control.is_color else f"THREE.Vector{count}" if count > 1 else single
    about = _json(control.description)[1:-1].replace("*/", "* /")
    return f"\n  /** {about} */" * bool(about) + f"\n  {_json(control.key)}: {kind};"


def _images(
    live: Live, function: LiveFunction
) -> tuple[list[tuple[dict[str, Any], str]], dict[str, bytes]]:
    """What the module says of each sampler, with its file's ending; and those files."""
    entries, assets, pictures = [], {}, labelled(function.samplers)
    for sampler in function.samplers:
        label, picture = pictures[sampler.name]
        entry: dict[str, Any] = {"uniform": sampler.name, "filter": sampler.filter}
        entry |= {"wrap": sampler.wrap, "isSRGB": picture.is_srgb or None}
        ending = "" if sampler.is_table else f"_{label}{'.png' if picture.is_bytes else '.bin'}"
        if not picture.is_bytes:
            entry |= {"size": picture.pixels.shape[1::-1], "numbers": picture.pixels.dtype.name}
        if sampler.is_table:
            entry["base64"] = base64.b64encode(picture.pixels.tobytes()).decode()
        elif ending not in assets:
            assets[ending] = picture.png() if picture.is_bytes else picture.pixels.tobytes()
        entries.append((entry, ending))
    if live.masks:
        assets[ending := f"_{MASKS}.png"] = encode_png(live.masks.pixels)
        entries.append(({"uniform": MASK_SAMPLER, "filter": "linear", "wrap": "clamp"}, ending))
    return entries, assets
