import base64
import gzip
import io
import subprocess

import pytest

import mien
from helpers import ASTRONAUT, encoded


def test_an_open_file_is_read_from_its_start_and_left_open(face):
    with ASTRONAUT.open("rb") as file:
        assert [mien.analyze(file).faces for _ in range(2)] == [(face,)] * 2
    with pytest.raises(mien.PictureError, match="the file is closed"):
        mien.analyze(file)


def test_a_stream_that_cannot_seek_is_a_source(face):
    with subprocess.Popen(["cat", ASTRONAUT], stdout=subprocess.PIPE) as process:
        assert mien.analyze(process.stdout).faces == (face,)


def test_a_file_that_unpacks_another_is_a_source(astronaut, face, tmp_path):
    tiff = encoded(astronaut, "TIFF", compression="tiff_lzw")
    (tmp_path / "a.gz").write_bytes(gzip.compress(tiff, 1))
    with gzip.open(tmp_path / "a.gz") as file:
        assert mien.analyze(file).faces == (face,)


def test_a_text_file_is_refused():
    with pytest.raises(TypeError, match="binary mode"):
        mien.analyze(io.StringIO())


@pytest.mark.parametrize(
    ("prefix", "cause"), [("data:image/jpeg;base64,", "a data URI"), ("", "too long")]
)
def test_a_picture_as_text_gets_a_short_error(prefix, cause):
    with pytest.raises(mien.PictureError, match=cause) as refusal:
        mien.analyze(prefix + base64.b64encode(ASTRONAUT.read_bytes()).decode())
    assert len(str(refusal.value)) < 150
