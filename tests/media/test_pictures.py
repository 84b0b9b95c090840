import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

import mien
from helpers import assert_alike, encoded
from mien.media.picture import Picture
from picturing import FORMATS, as_file, decoded, exif


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_face(astronaut, face, format):
    assert_alike(mien.analyze(as_file(astronaut, format)).faces[0], face)


def test_an_mpo_gives_its_first_picture(astronaut, face):
    pair = encoded(astronaut, "MPO", save_all=True, append_images=[Image.new("RGB", (512, 512))])
    assert_alike(mien.analyze(pair).faces[0], face)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(astronaut, format, orientation):
    upright = astronaut.resize((96, 64))
    stored = upright.copy()
    stored.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
    file = as_file(ImageOps.exif_transpose(stored), format, exif=exif(_274=orientation).tobytes())
    with Picture(file) as picture:
        assert picture.size == (96, 64)
    assert abs(decoded(file) - np.asarray(upright)).mean() < 12


def test_a_large_jpeg_is_decoded_no_finer_than_asked(astronaut):
    with Picture(encoded(astronaut.resize((2001, 1003)))) as picture:
        views = [picture.view(reduction) for reduction in (5, 9, 3.9, 1.5)]
    assert [(image.width, factor) for image, factor in views] == [
        (501, 4),
        (501, 4),
        (1001, 2),
        (2001, 1),
    ]


def test_files_as_cameras_and_editors_save_them(real_files):
    (expected,) = mien.analyze(real_files / "pillow" / "hopper.png").faces
    for path in (real_files / "pillow").glob("hopper*"):
        assert_alike(mien.analyze(path).faces[0], expected)
    upright = decoded(real_files / "exif_orientation" / "Portrait_1.jpg", 4)
    for path in (real_files / "exif_orientation").glob("*.jpg"):
        assert abs(decoded(path, 4) - upright).mean() < 8
    failed = [result.source for result in mien.Analyzer().analyze_many(real_files) if result.error]
    assert failed == [str(real_files / "pillow" / "truncated_jpeg.jpg")]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
def test_an_orientation_in_xmp_alone_is_ignored_as_browsers_do(astronaut, format):
    upright, xmp = astronaut.resize((96, 64)), b'<rdf:Description tiff:Orientation="6"/>'
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", xmp.decode())
    for tags, expected in (({}, upright), ({274: 3}, upright.rotate(180))):
        options = {"exif": exif(_274=3).tobytes()} if tags else {}
        file = encoded(
            upright, format, xmp=xmp, pnginfo=chunks, tiffinfo={700: xmp} | tags, **options
        )
        assert xmp in file
        assert abs(decoded(file) - np.asarray(expected)).mean() < 12


@pytest.mark.parametrize("before", [b"IDAT", b"IEND"])
@pytest.mark.parametrize(
    "start", [b"zTXthistory\0\0", b"iTXtXML:com.adobe.xmp\0\1\0\0\0", b"iCCPp\0\0"]
)
def test_a_png_may_hold_megabytes_of_metadata(astronaut, start, before):
    png, content = encoded(astronaut.reduce(4), "PNG"), start + zlib.compress(b"x" * 2**21, 9)
    chunk = (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)
    at = png.index(before) - 4
    assert np.array_equal(decoded(png[:at] + chunk + png[at:]), decoded(png))


def test_a_tiff_gives_its_first_full_page_or_else_its_first(astronaut):
    thumbnail, full = astronaut.reduce(8), astronaut.reduce(2)
    full.encoderinfo = {"tiffinfo": {254: 0}}
    for others, expected in (([], thumbnail), ([astronaut.reduce(4)], thumbnail), ([full], full)):
        file = encoded(thumbnail, "TIFF", tiffinfo={254: 1}, save_all=True, append_images=others)
        assert np.array_equal(decoded(file), expected)
