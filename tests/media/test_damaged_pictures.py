import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mien
from helpers import encoded
from picturing import FORMATS, as_file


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


@pytest.mark.parametrize("tags", [{50706: b"\1\4\0\0"}, {254: 1}])
def test_raw_is_refused_by_content_and_never_gives_its_thumbnail(astronaut, tags):
    with pytest.raises(mien.PictureError, match="camera RAW"):
        mien.analyze(encoded(astronaut, "TIFF", tiffinfo=tags))


def test_raw_is_refused_by_name(astronaut, tmp_path):
    astronaut.save(tmp_path / "a.NEF", "TIFF")
    (result,) = mien.Analyzer().analyze_many(tmp_path)
    assert "camera RAW" in result.error
