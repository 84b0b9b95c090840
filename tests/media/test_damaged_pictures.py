import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mien
from helpers import encoded
from picturing import FORMATS, as_file, decoded


@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_an_error(astronaut, format):
    whole = as_file(astronaut, format)
    with pytest.raises(mien.PictureError, match="damaged or truncated"):
        mien.analyze(whole[: len(whole) * 2 // 3])


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(FORMATS[:-1]), st.integers(0, 400), st.binary(min_size=1, max_size=8))
def test_any_damage_gives_a_result_or_a_picture_error(astronaut, format, offset, noise):
    whole = as_file(astronaut.resize((40, 40)), format)
    (result,) = mien.Analyzer().analyze_many(
        [whole[:offset] + noise + whole[offset + len(noise) :]]
    )
    assert bool(result.error) != bool(result.width)


def test_each_cause_is_named(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("hello")
    os.mkfifo(tmp_path / "pipe.jpg")
    causes = {
        "empty": "is empty",
        "text": "not a picture",
        "gone": "No such file",
        "pipe": "a pipe",
    }
    for name, cause in causes.items():
        with pytest.raises(mien.PictureError, match=f"{name}.jpg: .*{cause}"):
            mien.analyze(tmp_path / f"{name}.jpg")


@pytest.mark.parametrize("tags", [{50706: b"\1\4\0\0"}, {254: 1, 330: 8}])
def test_raw_is_refused_by_content_and_never_gives_its_thumbnail(astronaut, tags):
    with pytest.raises(mien.PictureError, match="camera RAW"):
        mien.analyze(encoded(astronaut, "TIFF", tiffinfo=tags))


def test_raw_is_refused_by_name(astronaut, tmp_path):
    astronaut.save(tmp_path / "a.NEF", "TIFF")
    (result,) = mien.Analyzer().analyze_many(tmp_path)
    assert "camera RAW" in result.error


JPEG_KINDS = [{}, {"progressive": True}, {"optimize": True}, {"restart_marker_rows": 1}]
TRAILERS = [b"", b"\0\0SEFH\xff\xc0\0\1\xff\xd8\xff\xd8SEFT"]


@pytest.mark.parametrize("trailer", TRAILERS)
@pytest.mark.parametrize("options", JPEG_KINDS)
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(astronaut, options, trailer):
    for image in (astronaut.reduce(3), astronaut.reduce(4).convert("L")):
        whole = encoded(image, **options)
        for reduction in (1, 8):
            assert np.array_equal(
                decoded(whole[:-2] + trailer, reduction), decoded(whole, reduction)
            )


@pytest.mark.parametrize("trailer", TRAILERS)
@pytest.mark.parametrize("options", JPEG_KINDS)
def test_a_jpeg_that_lacks_any_more_is_truncated(astronaut, options, trailer):
    whole = encoded(astronaut.reduce(4), **options)
    with pytest.raises(mien.PictureError, match="damaged or truncated"):
        decoded(whole[:-1])
    markers = [at for at in range(700, len(whole) - 2) if whole[at] == 0xFF and whole[at + 1]]
    for end in (*range(700, len(whole) - 60, 250), *markers, len(whole) - 60):
        with pytest.raises(mien.PictureError, match="damaged or truncated"):
            decoded(whole[:end] + trailer, 8)
