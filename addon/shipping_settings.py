"""What exports are made for, as the sidebar stores it and as the operators take it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, IntProperty, StringProperty

if TYPE_CHECKING:
    from ..gltf.shipping.options import Shipping

_PROFILES = [
    ("none", "None", "Plain files that anything reads"),
    ("web", "Web", "WebP images, and merged, instanced and compressed meshes"),
    ("godot", "Godot", "Only what Godot 4 reads. A folder gets a material file"),
    ("unity", "Unity", "Only what Unity's glTFast reads. A folder gets Unity's mask"),
    ("unreal", "Unreal", "Only what Unreal reads. A folder gets DirectX normals"),
]
FORMATS = [
    ("auto", "As Profile", "WebP for the web, and otherwise PNG"),
    ("png", "PNG", "Lossless"),
    ("jpeg", "JPEG", "Lossy"),
    ("webp", "WebP", "Lossy and small"),
]


def image_options(formats: list[Any] = FORMATS, **extra: Any) -> dict[str, Any]:
    """For glTF files and folders alike."""
    limits: dict[str, Any] = {"min": 0, "max": 100, **extra}
    return {
        "profile": EnumProperty(
            name="Profile", description="What the files are for", items=_PROFILES, **extra
        ),
        "format": EnumProperty(name="Format", description="Of the images", items=formats, **extra),
        "quality": IntProperty(
            name="Quality",
            description="Of colour in JPEG and WebP. 0 takes the usual one",
            **limits,
        ),
        "data_quality": IntProperty(
            name="Data Quality",
            description="Of normal maps and other data. 0 takes the usual one",
            **limits,
        ),
    }


def model_options(**extra: Any) -> dict[str, Any]:
    return {
        "budget": StringProperty(
            name="Budget",
            description="The most that a glTF file may take, as 2MB or 500kB",
            **extra,
        ),
        "keep": StringProperty(
            name="Keep Apart",
            description="Objects that are not merged, between semicolons. * matches anything",
            **extra,
        ),
    }


def folder_options(**extra: Any) -> dict[str, Any]:
    return {
        "names": StringProperty(
            name="Names",
            description="Patterns for the maps' names, between semicolons, as T_{object}_{short} "
            "or normal=T_{object}_N",
            **extra,
        ),
        "pack": StringProperty(
            name="Custom Maps",
            description="Maps with channels of your choice, between semicolons, as "
            "mask=metallic,occlusion,0,1-roughness",
            **extra,
        ),
    }


def all_options(**extra: Any) -> dict[str, Any]:
    return image_options(**extra) | model_options(**extra) | folder_options(**extra)


def draw(layout: Any, settings: Any) -> None:
    """Those of a glTF file."""
    column = layout.column()
    column.prop(settings, "profile")
    column.prop(settings, "format")
    if _is_lossy(settings):
        draw_qualities(column, settings)
    column.prop(settings, "budget", placeholder="None, or as 2MB")
    if settings.profile == "web":
        column.prop(settings, "keep", placeholder="Door; Wheel*")


def draw_qualities(layout: Any, settings: Any) -> None:
    """A bare 0 would read as the worst."""
    for name, text, unset in (
        ("quality", "Quality", "Quality"),
        ("data_quality", "Data Quality", "Data"),
    ):
        layout.prop(settings, name, text=text if getattr(settings, name) else f"{unset} (Auto)")


def parts(text: str) -> tuple[str, ...]:
    """Of a text with semicolons."""
    return tuple(filter(None, map(str.strip, text.split(";"))))


def read(settings: Any) -> Shipping:
    """What the dialog hides has no effect."""
    from ..gltf.shipping.options import Shipping, parse_bytes

    is_lossy = _is_lossy(settings)
    return Shipping(
        profile=None if settings.profile == "none" else settings.profile,
        image=None if settings.format == "auto" else settings.format,
        quality=settings.quality or None if is_lossy else None,
        data_quality=settings.data_quality or None if is_lossy else None,
        budget=parse_bytes(settings.budget) if settings.budget.strip() else None,
        keep=parts(settings.keep) if settings.profile == "web" else (),
    )


def _is_lossy(settings: Any) -> bool:
    """A quality that is set asks for a lossy format, and so stays on show."""
    if settings.format != "auto":
        return bool(settings.format != "png")
    return bool(settings.profile == "web" or settings.quality or settings.data_quality)
