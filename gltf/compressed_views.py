"""Reading buffer views that meshoptimizer has compressed."""

from __future__ import annotations

from typing import Any

from .schema import Json, Malformed

MESHOPT = "EXT_meshopt_compression"
NAMES = (MESHOPT, "KHR_meshopt_compression")
_MOST_GROWTH = 2048  # twice what the codec reaches on data that is all the same


def compression_of(view: Json) -> Json | None:
    """Where a view's compressed bytes lie, and how they were made."""
    extensions = view.get("extensions", {})
    return next((extensions[name] for name in NAMES if name in extensions), None)


def check_growth(views: list[Json], stored: int) -> None:
    """Refuse compressed views that claim more than `stored` bytes can hold."""
    if sum(view["byteLength"] for view in views) > _MOST_GROWTH * stored:
        raise Malformed("its compressed buffer views claim more data than it has")


def decode(view: Json, data: memoryview, number: int) -> memoryview:
    """The plain bytes of a view."""
    import meshopt

    how: Any = compression_of(view)
    count, stride = how["count"], how["byteStride"]
    try:
        if not 0 < count * stride == view["byteLength"]:
            raise ValueError("its count and stride do not give its length")
        rows = meshopt.decode_gltf_buffer(
            bytes(data), count, stride, how["mode"], how.get("filter")
        )
    except (ValueError, RuntimeError) as error:
        raise Malformed(f"/bufferViews/{number} cannot be decompressed ({error})") from error
    return memoryview(rows.tobytes())
