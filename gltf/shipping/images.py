"""Putting a file's images into another format."""

from __future__ import annotations

from collections.abc import Mapping

from ...bake.job import Progress
from ...files.image_formats import image_size
from ..document import Document, declare, remove_extension
from ..save import image_data, image_type
from .budget import for_each
from .image_uses import WEBP, ImageUse, image_of
from .options import Shipping
from .pictures import Encoded, Picture

LIGHTMAP = -1  # stands for the one beside the file, among the numbers of images
_WORTH_ANOTHER_LOSS = 0.8  # of the bytes of an image that is lossy already


def open_pictures(
    document: Document, uses: Mapping[int, ImageUse], options: Shipping
) -> dict[int, Picture]:
    """By image, but for those in a format that cannot be read, such as KTX2."""
    pictures = {}
    for index, use in uses.items():
        if index == LIGHTMAP:
            data = document.mesh_maps["light"]
        else:
            data = bytes(image_data(document, document.root["images"][index]))
        if size := image_size(data):
            pictures[index] = Picture(data, size, use, options.lossy_format)
    return pictures


def usual_encodings(
    pictures: list[Picture], options: Shipping, progress: Progress
) -> list[Encoded]:
    """What each is to be, if there is no budget to meet."""
    counts = iter(range(1, len(pictures) + 1))
    return for_each(
        lambda number: _usual(pictures[number], options),
        pictures,
        lambda: progress(next(counts) / len(pictures), "Compressing images"),
    )


def _usual(picture: Picture, options: Shipping) -> Encoded:
    source, has = picture.source, _kind(picture.source.data)
    if has == "webp" and not options.reads_webp and not options.format:
        return Picture(source.data, source.size, picture.use, "png").usual(None)
    if not options.format or (has != "webp" and picture.kind == "png"):
        return source
    new = picture.usual(options.data_quality if picture.use.is_data else options.quality)
    may_stay = has == picture.kind or (
        options.image is None and (has != "webp" or options.reads_webp)
    )
    least_gain = 1 if has == "png" else _WORTH_ANOTHER_LOSS
    return source if may_stay and len(new.data) >= least_gain * len(source.data) else new


def store_images(document: Document, encoded: Mapping[int, bytes], options: Shipping) -> None:
    """Give these images new data. Their textures keep no image in another format beside them."""
    for index, data in encoded.items():
        if index == LIGHTMAP:
            document.mesh_maps = document.mesh_maps | {"light": data}
        elif data != image_data(document, image := document.root["images"][index]):
            image.pop("uri", None)
            image |= {"mimeType": image_type({}, data)[0], "bufferView": document.add_view(data)}
    for texture in document.all("textures"):
        if (source := image_of(texture)) is None or source not in encoded:
            continue
        is_webp = _kind(encoded[source]) == "webp"
        if is_webp and not options.format and texture.get("source", source) != source:
            continue  # It came with a stand-in, for viewers that read no WebP.
        remove_extension(texture, WEBP)
        texture["source"] = source
        if is_webp:
            texture.setdefault("extensions", {})[WEBP] = {"source": texture.pop("source")}
            declare(document.root, WEBP, required=True)


def name_of(document: Document, index: int) -> str:
    if index == LIGHTMAP:
        return "the lightmap"
    return str(document.root["images"][index].get("name", f"image {index}"))


def _kind(data: bytes) -> str:
    return image_type({}, data)[0].removeprefix("image/")
