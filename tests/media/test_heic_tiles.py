"""A tiled HEIC through FFmpeg, against libheif, which reads every other HEIC."""

import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pillow_heif import HeifImageFile

import mien
from mien.media import heic
from mien.media.colour import conversion_for
from mien.media.picture import Picture
from picturing import as_file, decoded, exif


def tiled(astronaut, turn=1, size=(200, 152), **options):
    """Its last row and column of tiles stand out over the edge."""
    image = astronaut.resize(size, box=(100, 0, 400, 228))
    return as_file(image, "HEIF", tile_size=64, exif=exif(t274=turn).tobytes(), **options)


def is_for_ffmpeg(content):
    file = io.BytesIO(content)
    return heic.decoded_tiles(HeifImageFile(file), file) is not None


def assert_like_libheifs(content, reduction=1):
    image = HeifImageFile(io.BytesIO(content))
    with Picture(content) as picture:
        view, factor = picture.view(reduction)
        assert picture.size == image.size
    convert, expected = conversion_for(image), image.reduce(factor)
    difference = abs(np.asarray(view, np.int16) - (convert(expected) if convert else expected))
    assert difference.mean() < 1.2
    assert difference.max() < 8
    return factor


@pytest.fixture(scope="module")
def content(astronaut):
    return tiled(astronaut, 6)


@pytest.mark.parametrize("turn", range(1, 9))
def test_each_turn_and_size(astronaut, turn):
    content = tiled(astronaut, turn)
    is_mirrored = turn in (2, 4, 5, 7)
    assert is_for_ffmpeg(content) != is_mirrored
    factors = [assert_like_libheifs(content, reduction) for reduction in (1, 3, 8)]
    assert factors == ([1, 1, 1] if is_mirrored else [1, 2, 8])
    with Picture(content) as picture:
        assert picture.orientation == turn


def test_a_reduction_never_loses_an_edge(astronaut):
    assert assert_like_libheifs(tiled(astronaut, 8, (202, 150)), 8) == 2


@pytest.mark.parametrize(("matrix", "full"), [(1, 1), (6, 0), (9, 1)])
def test_each_colour_matrix_and_range(astronaut, matrix, full):
    content = tiled(astronaut, matrix_coefficients=matrix, full_range_flag=full)
    assert is_for_ffmpeg(content) == (matrix == 1)
    assert_like_libheifs(content)


def test_an_iphones_photo(real_files):
    content = (real_files / "pillow_heif" / "arrow.heic").read_bytes()
    assert is_for_ffmpeg(content)
    assert assert_like_libheifs(content, 4) == 4


def test_it_opens_without_pyav(content, monkeypatch):
    monkeypatch.setattr(heic, "_has_pyav", lambda: False)
    assert np.array_equal(decoded(content), HeifImageFile(io.BytesIO(content)))


@pytest.mark.parametrize("turn", [2, 6])
def test_a_cut_file_is_refused(astronaut, turn):
    with pytest.raises(mien.PictureError, match="ends before its last tile"):
        decoded(tiled(astronaut, turn)[:-300])


@given(st.integers(0, 1200), st.integers(0, 255))
def test_a_damaged_header_gives_a_whole_picture_or_a_plain_refusal(content, place, byte):
    file = io.BytesIO(content[:place] + bytes([byte]) + content[place + 1 :])
    with suppress(SyntaxError, mien.PictureError):
        image = HeifImageFile(file)
        if tiles := heic.decoded_tiles(image, file):
            assert tiles.stitched(1)[0].size == image.size
