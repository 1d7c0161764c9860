"""Finding the adapter that wgpu runs on."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import wgpu
from wgpu.backends.wgpu_native._ffi import lib_path
from wgpu.backends.wgpu_native.extras import set_instance_extras
from wgpu.classes import GPUError

from .backend import allowed_adapters
from .wire import Refusal

_PREFERENCE = ["DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU"]

_WHAT_TO_INSTALL = {
    "win32": "install your graphics card's current driver, with Vulkan or Direct3D 12",
    "darwin": "install a current macOS, on a Mac that supports Metal",
}
_WHAT_TO_INSTALL_ELSEWHERE = (
    "install your graphics card's Vulkan driver, or Mesa's, which also runs without a GPU "
    "(Debian and Ubuntu: apt install mesa-vulkan-drivers libvulkan1)"
)


def find_adapters() -> list[Any]:
    """Those that SHADELOOM_ADAPTER allows, with the fastest kind first."""
    with _keeping_shaders():
        set_instance_extras(backends=["Primary"])  # Vulkan, Metal and Direct3D 12: never OpenGL.
        found = wgpu.gpu.enumerate_adapters_sync()
    adapters = sorted(found, key=lambda each: rank(each.info, [other.info for other in found]))
    if not adapters:
        mend = _WHAT_TO_INSTALL.get(sys.platform, _WHAT_TO_INSTALL_ELSEWHERE)
        raise Refusal(f"No GPU adapter was found: {mend}")
    return [adapters[at] for at in allowed_adapters(list(map(_name_of, adapters)))]


def _keeping_shaders() -> AbstractContextManager[None]:
    """Drivers keep what they compile, but nothing keeps what FXC compiles before them."""
    if sys.platform == "win32":
        from .fxc.interception import caching

        return caching(lib_path)
    return nullcontext()


def open_first(adapters: Sequence[Any]) -> tuple[Any, str]:
    """A device on the first adapter that opens, and what was wrong with those before it."""
    failures: list[str] = []
    for adapter in adapters:
        try:
            device = adapter.request_device_sync(required_limits=adapter.limits)
            device.create_buffer(size=4, usage=wgpu.BufferUsage.STORAGE)  # A lost one fails here.
        except (GPUError, RuntimeError) as error:
            reason = str(error).strip().rpartition("\n")[2].strip()
            failures.append(f"{_name_of(adapter)} could not be opened ({reason})")
        else:
            return device, "; ".join(failures)
    raise Refusal(f"{'; '.join(failures)}: update the graphics driver")


def _name_of(adapter: Any) -> str:
    return f"{adapter.info['device']} ({adapter.info['backend_type']})"


def describe(adapter: Any) -> dict[str, Any]:
    """The fields of AdapterInfo."""
    info = adapter.info
    return {
        "name": info["device"],
        "api": info["backend_type"],
        "driver": info["description"],
        "software": info["adapter_type"] == "CPU",
    }


def rank(info: Mapping[str, Any], infos: Sequence[Mapping[str, Any]]) -> tuple[int, bool]:
    """Where a card offers both, Vulkan compiles large shaders much faster than Direct3D's FXC.

    The two may tell the card's kind differently, so it counts as the better of them.
    """

    def is_its_twin(other: Mapping[str, Any]) -> bool:
        # Metal gives every card the same numbers.
        is_same_card = all(other[key] == info[key] for key in ("vendor_id", "device_id"))
        return is_same_card and other["backend_type"] != info["backend_type"]

    kinds = [each["adapter_type"] for each in (info, *filter(is_its_twin, infos))]
    places = (_PREFERENCE.index(kind if kind in _PREFERENCE else "Unknown") for kind in kinds)
    return min(places), info["backend_type"] != "Vulkan"
