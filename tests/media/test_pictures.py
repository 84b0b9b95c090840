import numpy as np
import pytest
from PIL import Image, ImageOps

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
