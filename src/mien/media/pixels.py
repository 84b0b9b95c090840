"""From any kind of pixel to upright 8-bit RGB."""

import struct
from collections.abc import Sequence

import numpy as np
from PIL import ExifTags, Image

from mien.errors import PictureError
from mien.geometry import Array
from mien.media.colour import from_print_colours

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_XMP_KEYS = ("xmp", "XML:com.adobe.xmp")
_WHITE_IS_ZERO = 0


def orientation(image: Image.Image) -> int:
    """The EXIF orientation that loaded pixels still need. Viewers ignore a damaged one too."""
    if any(key in image.info for key in _XMP_KEYS):
        # Pillow falls back on XMP, where editors leave an orientation that they have applied.
        info = {key: value for key, value in image.info.items() if key not in _XMP_KEYS}
        image = Image.Image()
        image.info = info
    try:
        value = image.getexif().get(ExifTags.Base.Orientation)
    except SyntaxError, ValueError, TypeError, struct.error:
        return 1
    return int(value) if value in _UPRIGHT else 1


def applied_orientation(image: Image.Image) -> int | None:
    """The orientation that the decoders of TIFF and HEIC apply themselves. Ask before loading."""
    tags = getattr(image, "tag_v2", {})
    value = tags.get(ExifTags.Base.Orientation) or image.info.get("original_orientation")
    return int(value) if value in _UPRIGHT else None


def stored_box(shares: Sequence[float], exif_orientation: int) -> tuple[float, float, float, float]:
    """Where a box of the upright picture lies as stored, both in shares of the picture's sides."""
    left, top, right, bottom = shares
    if exif_orientation in _SIDEWAYS:
        left, top, right, bottom = top, left, bottom, right
    if exif_orientation in (2, 3, 7, 8):
        left, right = 1 - right, 1 - left
    if exif_orientation in (3, 4, 6, 7):
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom


def upright_size(size: tuple[int, int], exif_orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if exif_orientation in _SIDEWAYS else size


def upright(image: Image.Image, exif_orientation: int) -> Image.Image:
    return image.transpose(_UPRIGHT[exif_orientation]) if exif_orientation > 1 else image


def to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_bytes(image)
    elif image.mode == "CMYK" and image.info.get("icc_profile"):
        image = from_print_colours(image)
    if image.has_transparency_data:
        # What hides under transparent pixels is not part of the picture.
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def from_array(array: Array) -> Image.Image:
    channels = array.shape[2:]
    if array.ndim < 2 or channels not in ((), (1,), (3,), (4,)) or not array.size:
        raise PictureError(f"an array must be height x width x 3 (RGB), not {array.shape}")
    if array.dtype == np.uint16:
        array = _scaled(array)
    if array.dtype != np.uint8:
        raise PictureError(f"an array must hold uint8 or uint16 values, not {array.dtype}")
    return Image.fromarray(array[..., 0] if channels == (1,) else array)


def _to_bytes(image: Image.Image) -> Image.Image:
    """Pillow clips deep grey pictures to white, and it inverts only shallow ones."""
    levels = _scaled(np.asarray(image))
    photometric = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
    return Image.fromarray(~levels if photometric == _WHITE_IS_ZERO else levels)


def _scaled(values: Array) -> Array:
    # Cameras of 10 to 14 bits store their values unscaled, so go by the bits that are in use.
    peak = float(np.nanmax(values))
    white = (
        1.0 if values.dtype.kind == "f" and peak < 2 else 2 ** max(int(peak).bit_length(), 8) - 1
    )
    scaled = np.multiply(values, 255 / white, dtype=np.float32)
    levels: Array = np.nan_to_num(scaled, copy=False).clip(0, 255, scaled).round(out=scaled)
    return levels.astype(np.uint8)
