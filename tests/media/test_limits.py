import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import mien
from filming import film
from helpers import ASTRONAUT, assert_alike, encoded
from mien.media.picture import Picture
from mien.media.video import Video
from picturing import FORMATS, as_file, claiming, decoded, exif


@pytest.mark.parametrize(
    ("size", "limit"),
    [
        ((20_000, 15_001), "300 megapixels"),
        ((1, 299_000_000), "1,000,000 pixels a side"),
        ((1_000_001, 2), "1,000,000 pixels a side"),
    ],
)
def test_a_picture_over_a_limit_is_refused_from_the_header_alone(size, limit):
    with pytest.raises(mien.PictureError, match=f"limit of {limit}"):
        mien.analyze(claiming(*size))


@pytest.mark.parametrize("size", [(1, 1_000_000), (1_000_000, 1)])
def test_a_picture_of_the_longest_side_works(size):
    result = mien.analyze(encoded(Image.new("L", size), "PNG"))
    assert (result.width, result.height, result.faces) == (*size, ())


@pytest.mark.parametrize("format", [*FORMATS, None])
def test_the_limit_can_be_lowered(astronaut, format):
    small = astronaut.resize((100, 80))
    source = as_file(small, format) if format else np.asarray(small)
    with Picture(source, max_pixels=8000) as picture:
        assert picture.size == (100, 80)
    with pytest.raises(mien.PictureError, match=r"100 x 80 .* limit of 0.007999 megapixels"):
        Picture(source, max_pixels=7999).__enter__()


def test_the_limit_can_be_lowered_for_a_video(tmp_path, walk):
    path = str(film(tmp_path / "a.mp4", walk[:2]))
    with Video(path, max_pixels=320 * 240) as video:
        assert len(list(video.frames())) == 2
    with pytest.raises(mien.PictureError, match=r"320 x 240 .* limit of 0.07 megapixels"):
        Video(path, max_pixels=70_000).__enter__()


@pytest.mark.parametrize("opener", [Picture, Video])
@pytest.mark.parametrize("limit", [0, 300_000_001, float("nan")])
def test_a_limit_out_of_range_is_refused(opener, limit):
    with pytest.raises(mien.UsageError, match="from 1 to 300,000,000"):
        opener("a", max_pixels=limit)


@pytest.mark.filterwarnings("error")
def test_a_200_megapixel_photo_works(astronaut, face):
    photo = Image.new("L", (16_320, 12_240), 120)
    photo.paste(astronaut.convert("L").resize((5120, 5120)), (4000, 3000))
    (found,) = mien.analyze(encoded(photo)).faces
    assert_alike(found, face, (4000, 3000), 10)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "AVIF", "HEIF"])
def test_pillows_own_limit_changes_no_pixel(astronaut, monkeypatch, format):
    file = as_file(astronaut.crop((0, 0, 500, 300)), format, exif=exif(t274=6).tobytes())
    expected = [decoded(file, reduction) for reduction in (1, 4)]
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    for reduction, pixels in zip((1, 4), expected, strict=True):
        assert np.array_equal(decoded(file, reduction), pixels)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("progressive", [False, True])
def test_a_large_jpeg_may_hold_a_thumbnail_and_fill_bytes(astronaut, monkeypatch, progressive):
    file = encoded(astronaut, progressive=progressive, comment=encoded(astronaut.reduce(16)))
    expected = decoded(file)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert np.array_equal(decoded(file[:2] + b"\xff\xff" + file[2:]), expected)


def test_the_library_leaves_pillow_alone_and_needs_no_pytorch():
    script = (
        "import sys, mien, PIL.Image as I; limit = I.MAX_IMAGE_PIXELS;"
        "assert mien.analyze(sys.argv[1]).faces;"
        "assert I.MAX_IMAGE_PIXELS == limit == 89478485;"
        "assert not {'torch', 'scipy', 'onnx'} & set(sys.modules);"
        "import os; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    subprocess.run([sys.executable, "-c", script, ASTRONAUT], check=True, env=environment)
