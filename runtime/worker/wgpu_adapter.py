"""Finding the adapter that wgpu runs on."""

from __future__ import annotations

import sys
from typing import Any

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

from .backend import choose_adapter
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


def find_adapter() -> Any:
    """The fastest kind of adapter, among those that SHADELOOM_ADAPTER allows."""
    set_instance_extras(backends=["Primary"])  # Vulkan, Metal and Direct3D 12: never OpenGL.
    adapters = sorted(wgpu.gpu.enumerate_adapters_sync(), key=_rank)
    if not adapters:
        mend = _WHAT_TO_INSTALL.get(sys.platform, _WHAT_TO_INSTALL_ELSEWHERE)
        raise Refusal(f"No GPU adapter was found: {mend}")
    names = [f"{adapter.info['device']} ({adapter.info['backend_type']})" for adapter in adapters]
    return adapters[choose_adapter(names)]


def describe(adapter: Any) -> dict[str, Any]:
    """The fields of AdapterInfo."""
    info = adapter.info
    return {
        "name": info["device"],
        "api": info["backend_type"],
        "driver": info["description"],
        "software": info["adapter_type"] == "CPU",
    }


def _rank(adapter: Any) -> tuple[int, bool]:
    kind = adapter.info["adapter_type"]
    # Where a card offers both, Vulkan compiles large shaders much faster than Direct3D's FXC.
    return (
        _PREFERENCE.index(kind if kind in _PREFERENCE else "Unknown"),
        adapter.info["backend_type"] != "Vulkan",
    )
