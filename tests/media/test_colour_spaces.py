import struct

import av
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

import mien
from filming import film, read
from helpers import encoded
from mien.media.colour import conversion_for
from mien.media.picture import Picture
from picturing import as_file, decoded

# Published matrices: RGB to XYZ under D50, as ICC profiles hold them, and ITU-R BT.2087's.
SRGB = [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]]
P3 = [[0.5151, 0.292, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]]
PROPHOTO = [[0.7977, 0.1352, 0.0313], [0.288, 0.7119, 0.0001], [0, 0, 0.8249]]
TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
D50 = (0.9642, 1, 0.8249)
PQ, HLG = 16, 18


def profile(gamma, matrix=None):
    """An ICC profile of version 2, which is for grey if it has no matrix."""

    def fixed(values):
        return struct.pack(">3i", *(round(value * 2**16) for value in values))

    curve = b"curv" + struct.pack(">4xIH2x", 1, round(gamma * 256))
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(D50)} | ({} if matrix else {b"kTRC": curve})
    for letter, column in zip((b"r", b"g", b"b"), np.transpose(matrix or []), strict=False):
        tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + fixed(column), letter + b"TRC": curve}
    table, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, content in tags.items():
        table, offset = (
            table + struct.pack(">4s2I", name, offset, len(content)),
            offset + len(content),
        )
    kinds = b"mntr" + (b"RGB " if matrix else b"GRAY") + b"XYZ "
    header = struct.pack(">I4xI12s12x4s28x12s48x", offset, 0x2100000, kinds, b"acsp", fixed(D50))
    return header + table + b"".join(tags.values())


def light(image):
    signal = np.asarray(image) / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def from_signal(signal):
    return Image.fromarray(np.rint(signal.clip(0, 1) * 255).astype(np.uint8))


def in_space(image, gamma, matrix):
    return from_signal((light(image) @ np.linalg.solve(matrix, SRGB).T).clip(0) ** (1 / gamma))


def in_hdr(image, transfer, gain=1):
    """As ITU-R BT.2408 places an ordinary picture in HDR, with its white at 203 cd/m²."""
    nits = light(image) @ np.transpose(TO_BT2020) * 203 * gain
    if transfer == PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        return from_signal(((107 + 2413 * power) / (128 + 2392 * power)) ** (2523 / 32))
    luminance = (nits / 1000 @ [0.2627, 0.678, 0.0593]).clip(1e-9)[..., None]
    scene = nits / 1000 * luminance ** (-1 / 6)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return from_signal(np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright))


def with_codes(image, format, primaries, transfer):
    if format == "PNG":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
        return encoded(image, "PNG", pnginfo=chunks)
    file = as_file(image, format, quality=95)
    start = file.index(b"colrnclx") + 8
    return file[:start] + struct.pack(">2H", primaries, transfer) + file[start + 4 :]


@pytest.fixture(scope="module")
def small(astronaut):
    return astronaut.reduce(4)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
@pytest.mark.parametrize(("gamma", "matrix"), [(1.8, PROPHOTO), (2.2, P3), (1, SRGB)])
def test_a_profile_is_applied(small, format, gamma, matrix):
    stored = in_space(small, gamma, matrix)
    file = as_file(
        stored,
        format,
        icc_profile=profile(gamma, matrix),
        quality=100,
        subsampling="4:4:4" if format != "HEIF" else None,
    )
    error, ignored = (
        abs(pixels - np.asarray(small)).mean()
        for pixels in (decoded(file), np.asarray(stored, float))
    )
    assert error < min(5, ignored)


def test_grey_profiles_and_a_pngs_gamma_are_applied(small):
    grey = small.convert("L")
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    for options in ({"icc_profile": profile(1)}, {"pnginfo": chunks}):
        file = encoded(from_signal(light(grey)), "PNG", **options)
        assert abs(decoded(file) - np.asarray(grey)[..., None]).mean() < 1.5


def test_srgb_and_unusable_profiles_convert_nothing(small):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for content in (None, srgb, b"damaged", profile(1)):
        image = small.copy()
        image.info["icc_profile"] = content
        assert conversion_for(image) is None


def test_a_face_is_described_from_converted_colours(astronaut, face):
    image = in_space(astronaut, 1, PROPHOTO)
    image.info = {"icc_profile": profile(1, PROPHOTO)}
    with Picture(image) as picture:
        (expected,) = mien.analyze(picture.view()[0]).faces
    (found,) = mien.analyze(image).faces
    assert list(image.info) == ["icc_profile"]
    assert found.box == pytest.approx(expected.box, abs=0.2)
    assert dict(found.attributes) == pytest.approx(dict(expected.attributes), abs=0.05)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_converted_view_is_no_coarser_than_asked(astronaut, format):
    file = encoded(in_space(astronaut, 1.8, PROPHOTO), format, icc_profile=profile(1.8, PROPHOTO))
    with Picture(file) as picture:
        for reduction, expected in ((4.5, 4), (9, 4), (2, 2), (1, 1)):
            image, factor = picture.view(reduction)
            assert factor == expected
            assert abs(np.asarray(image, float) - np.asarray(astronaut.reduce(factor))).mean() < 6


@pytest.mark.parametrize("format", ["PNG", "AVIF", "HEIF"])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_stills_are_tone_mapped(small, format, transfer):
    file = with_codes(in_hdr(small, transfer), format, 9, transfer)
    assert abs(decoded(file) - np.asarray(small)).mean() < (2 if format == "PNG" else 6)


def test_highlights_are_squeezed_in_and_not_clipped():
    white = Image.new("RGB", (1, 1), "white")
    levels = [
        decoded(with_codes(in_hdr(white, PQ, gain), "PNG", 9, PQ)).mean() for gain in (1, 1.5, 4)
    ]
    assert 235 < levels[0] < levels[1] < levels[2] <= 255


def test_wide_primaries_that_codes_name_are_converted(small):
    wide = light(small) @ np.linalg.solve(P3, SRGB).T
    file = with_codes(from_signal(wide), "PNG", 12, 8)
    bright = np.asarray(small) > 50
    assert abs(decoded(file) - np.asarray(small))[bright].mean() < 1


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_video_is_tone_mapped(tmp_path, walk, transfer):
    def as_an_iphone(stream):
        coder = stream.codec_context
        coder.pix_fmt, coder.color_trc = "yuv420p10le", transfer
        coder.color_primaries = coder.colorspace = 9

    stored = av.VideoFrame.from_image(in_hdr(walk[0], transfer))
    stored = stored.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    ((frame,), _) = read(film(tmp_path / "a.mov", [stored], prepare=as_an_iphone))
    with frame.picture() as picture:
        assert picture.view()[0] == frame.image()
    assert abs(np.asarray(frame.image(), float) - np.asarray(walk[0])).mean() < 5
