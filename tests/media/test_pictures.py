import io
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import mien
from helpers import ASTRONAUT, assert_alike, encoded
from mien.media.finding import Finder
from mien.media.picture import Picture

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "HEIF"]


def as_file(image, format, **options):
    if format != "HEIF":
        return encoded(image, format, **options)
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, **options)
    return file.getvalue()


def decoded(source, reduction=1):
    with Picture(source) as picture:
        return np.asarray(picture.view(reduction)[0], float)


def exif(**tags):
    block = Image.Exif()
    block.update({int(tag[1:]): value for tag, value in tags.items()})
    return block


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


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("P", "PNG"),
        ("RGBA", "PNG"),
        ("RGBA", "WEBP"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("LAB", "TIFF"),
    ],
)
def test_colour_modes_give_the_plain_picture(astronaut, mode, format):
    stored = astronaut.quantize() if mode == "P" else astronaut.convert(mode)
    assert abs(decoded(encoded(stored, format)) - np.asarray(astronaut)).mean() < 5


@pytest.mark.parametrize(
    ("kind", "white", "format"),
    [
        ("<u2", 65535, "PNG"),
        (">u2", 65535, "TIFF"),
        ("<u2", 4095, "TIFF"),
        ("<f4", 1, "TIFF"),
        ("u1", 255, "PNG"),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(astronaut, kind, white, format):
    grey = np.asarray(astronaut.convert("L"))
    deep = Image.fromarray((grey / 255 * white).astype(kind))
    assert abs(decoded(encoded(deep, format)) - grey[..., None]).max() <= 1


def test_a_face_under_full_transparency_is_not_there(astronaut):
    hidden = astronaut.copy()
    hidden.putalpha(0)
    assert mien.analyze(encoded(hidden, "PNG")).faces == ()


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


def test_over_300_megapixels_is_refused_from_the_header_alone():
    png = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    png[16:24] = struct.pack(">II", 20_000, 15_001)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(mien.PictureError, match="limit of 300 megapixels"):
        mien.analyze(bytes(png))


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


def test_a_folder_gives_its_pictures_in_order_and_counts_the_rest(tmp_path):
    pictures = ["B.JPG", "a/1.Heic", "a/no extension", "a/scan 2024.05.01", "c.png"]
    others = ["._B.JPG", "B.xmp", "c.XMP", "clip.THM", ".thumbnails/x.jpg"]
    for name in pictures + others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(ASTRONAUT.read_bytes())
    (tmp_path / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (tmp_path / "LICENSE").write_text("BMW")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    finder = Finder()
    assert list(finder.expand(str(tmp_path))) == [str(tmp_path / name) for name in pictures]
    assert finder.passed_over == {
        "._ metadata": 1,
        ".xmp": 2,
        ".thm": 1,
        "hidden folder": 1,
        ".ds_store": 1,
        "no extension": 1,
    }
