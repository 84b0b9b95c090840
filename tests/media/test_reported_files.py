"""Imitations of files that users of other tools have reported."""

import numpy as np
import pytest
from PIL import Image

from filming import read
from picturing import decoded


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [
        ("big_text.png", "RGB", 0),
        ("reduced_page.tif", "RGB", 0),
        ("no_eoi.jpg", "RGB", 1),
        ("no_eoi_trailer.jpg", "RGB", 1),
        ("prophoto.tif", "RGB", 1),
        ("xmp_only.jpg", "RGB", 3),
        ("pq.heic", "RGB", 4),
        ("white_is_zero_16.tif", "L", 1),
    ],
)
def test_each_picture_gives_the_original(reported, name, mode, tolerance):
    with Image.open(reported / "reduced_page.tif") as original:
        expected = np.asarray(original.convert(mode).convert("RGB"))
    assert abs(decoded(reported / name) - expected).mean() <= tolerance


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("name", "count", "box"),
    [
        ("clap.mov", 75, (40, 30, 440, 290)),
        ("joined.mts", 150, None),
        ("sar_change.mts", 150, None),
        ("sei_rotation.mp4", 25, None),
    ],
)
def test_each_video_gives_the_original(reported, name, count, box, threads):
    frames, error = read(reported / name, threads=threads)
    assert (len(frames), error) == (count, None)
    original, _ = read(reported / "plain.mov")
    for frame in (frames[0], frames[1], *frames[73:76], frames[-1]):
        expected = np.asarray(original[frame.number % 75].image().crop(box), float)
        assert abs(np.asarray(frame.image()) - expected).mean() < 8


def test_a_browsers_recording_with_transparency_gives_every_frame(reported):
    frames, error = read(reported / "chrome_alpha_sound.webm")
    assert (len(frames), error) == (239, None)
