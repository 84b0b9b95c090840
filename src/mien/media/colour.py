"""From a picture's own colour space to sRGB, which the networks were trained on."""

import io
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from operator import methodcaller

import numpy as np
from PIL import Image, ImageFilter

from mien.geometry import Array
from mien.media import cicp

Conversion = Callable[[Image.Image], Image.Image]

# The key in `Image.info` under which Mien's openers put a file's primaries and transfer function.
CICP = "cicp"
# And the one for a conversion that is still to be made. Resized and cut copies inherit it.
PENDING = "pending_conversion"

_CACHED_PROFILES = 16
# The many makes of the sRGB profile stay within this mean difference, in levels of 255.
_SAME_AS_SRGB = 1
_SRGB_GAMMAS = (0.4, 0.5)
# Every fifth level, with those between them interpolated.
_TABLE_LEVELS = np.arange(0, 256, 5)


def conversion_for(image: Image.Image) -> Conversion | None:
    """What takes this picture to sRGB once it is 8-bit RGB, or None if nothing needs to."""
    info, nclx = image.info, image.info.get("nclx_profile")
    codes = (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else info.get(CICP)
    profile = info.get("icc_profile")
    if codes and (not profile or cicp.is_hdr(codes[1])):
        return conversion_for_codes(*codes)
    if profile:
        is_grey = Image.getmodebase(image.mode) == "L"
        return None if image.mode in ("CMYK", "LAB") else _conversion_for_profile(profile, is_grey)
    gamma = None if "srgb" in info else info.get("gamma")
    if gamma and not _SRGB_GAMMAS[0] < gamma < _SRGB_GAMMAS[1]:
        return _by_curve(cicp.srgb_levels(np.linspace(0, 1, 256) ** (1 / gamma)))
    return None


def from_print_colours(image: Image.Image) -> Image.Image:
    """RGB from CMYK with a profile."""
    convert = _profile_transform(image.info["icc_profile"], "CMYK")
    return convert(image) if convert else image


def in_srgb(image: Image.Image) -> Image.Image:
    """The image with its pending conversion made, if it has one."""
    if PENDING not in image.info:
        return image
    converted: Image.Image = image.info[PENDING](image)
    converted.info = {}
    return converted


@lru_cache(_CACHED_PROFILES)
def conversion_for_codes(primaries: int, transfer: int) -> Conversion | None:
    """These are the numbers by which video, HEIC, AVIF and PNG name a colour space."""
    if cicp.is_like_srgb(primaries, transfer):
        return None
    blue, green, red = np.meshgrid(*[_TABLE_LEVELS] * 3, indexing="ij")
    levels = cicp.to_srgb(np.stack([red, green, blue], axis=-1), primaries, transfer)
    table = ImageFilter.Color3DLUT(len(_TABLE_LEVELS), (levels / 255).astype(np.float32))
    return methodcaller("filter", table)


@lru_cache(_CACHED_PROFILES)
def _conversion_for_profile(profile: bytes, is_grey: bool) -> Conversion | None:
    if is_grey:
        mode, samples = "L", np.arange(256, dtype=np.uint8)[None]
    else:
        mode, samples = "RGB", np.array([list(product(range(15, 256, 48), repeat=3))], np.uint8)
    probe = _profile_transform(profile, mode, optimised=False)
    if probe is None:
        return None
    converted = np.asarray(probe(Image.fromarray(samples)), int)
    if abs(converted - np.atleast_3d(samples)).mean() < _SAME_AS_SRGB:
        return None
    if is_grey:
        return _by_curve(converted[0, :, 1])
    return _profile_transform(profile, mode)


def _profile_transform(profile: bytes, mode: str, optimised: bool = True) -> Conversion | None:
    """None for a damaged profile or one of another mode, which viewers ignore too."""
    from PIL import ImageCms

    flags = ImageCms.Flags.NONE if optimised else ImageCms.Flags.NOOPTIMIZE
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", flags=flags).apply
    except ImageCms.PyCMSError:
        return None


def _by_curve(levels: Array) -> Conversion:
    return methodcaller("point", levels.tolist() * 3)
