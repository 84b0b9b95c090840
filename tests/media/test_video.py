import shutil
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import ImageOps

import mien
from filming import CODECS, analyzed, film, read, tracks
from helpers import ASTRONAUT, assert_alike
from mien.media.finding import Finder


@pytest.mark.parametrize(
    ("name", "codec"), [*((f"a.{end}", None) for end in CODECS), ("b.AVI", "libx264")]
)
def test_every_container_gives_every_frame_at_its_time(tmp_path, walk, name, codec):
    film(tmp_path / name, walk[:12], codec=codec)
    results = analyzed(tmp_path)
    assert [(result.frame, result.time) for result in results] == [(n, n / 25) for n in range(12)]
    assert tracks(results) == [[1]] * 12
    assert_alike(results[-1].faces[0], mien.analyze(walk[11]).faces[0])
    assert mien.Result.from_dict(results[0].to_dict()) == results[0]


@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
def test_times_are_true_at_a_variable_rate(tmp_path, walk, name):
    times = [0, 0.04, 0.05, 0.5, 0.52, 0.7, 2, 2.1]
    path = film(tmp_path / name, walk[:8], times=times)
    frames, error = read(path)
    assert ([frame.time for frame in frames], error) == (pytest.approx(times), None)
    sampled, _ = read(path, fps=2)
    assert [frame.number for frame in sampled] == [0, 3, 6]
    assert [frame.until for frame in sampled[:2]] == pytest.approx([0.5, 2])


@pytest.mark.parametrize(
    ("fps", "numbers"), [(5, range(0, 40, 6)), (30, range(40)), (99, range(40))]
)
def test_fps_takes_evenly_spaced_frames_and_none_twice(tmp_path, walk, fps, numbers):
    frames, _ = read(film(tmp_path / "a.mkv", walk, rate=30), fps)
    assert [frame.number for frame in frames] == list(numbers)


def test_the_largest_fps_takes_every_frame_however_late(tmp_path, walk):
    frames, error = read(film(tmp_path / "a.mkv", walk[:3], rate=Fraction(1, 2)), 1e308)
    assert ([frame.time for frame in frames], error) == ([0, 2, 4], None)


def test_joined_recordings_keep_moving_forward(tmp_path, walk):
    path = film(tmp_path / "a.mpg", walk)
    path.write_bytes(path.read_bytes() * 2)
    times = [frame.time for frame in read(path)[0]]
    assert times == pytest.approx(np.arange(80) / 25)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_phones_rotation_is_honoured(tmp_path, walk, degrees, mirrored):
    stored = (ImageOps.mirror(walk[0]) if mirrored else walk[0]).rotate(-degrees, expand=True)
    path = film(
        tmp_path / "a.mov", [stored], prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    ((frame,), _) = read(path)
    assert abs(np.asarray(frame.image(), float) - np.asarray(walk[0])).mean() < 6


@pytest.mark.parametrize("name", ["a.mp4", "a.mts"])
def test_pixels_that_are_not_square_are_stretched(tmp_path, walk, name):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    first, *_ = analyzed(film(tmp_path / name, [walk[0].resize((160, 240))] * 3, prepare=widen))
    assert (first.width, first.height) == (320, 240)
    assert_alike(first.faces[0], mien.analyze(walk[0]).faces[0])


@pytest.mark.parametrize("end", ["mp4", "mkv", "avi"])
def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path, walk, end):
    def name(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "Cafe Wien"

    path = film(tmp_path / f"a.{end}", walk[:3], prepare=name)
    assert b"Cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Cafe", b"Caf\xe9"))
    frames, error = read(path)
    assert (len(frames), error) == (3, None)


def test_videos_are_found_by_name_or_content_and_only_when_wanted(tmp_path, walk):
    film(tmp_path / "a.MTS", walk[:2])
    shutil.copy(tmp_path / "a.MTS", tmp_path / "b: no extension")
    shutil.copy(ASTRONAUT, tmp_path / "c.mp4")
    assert [result.frame for result in analyzed(tmp_path)] == [0, 1, 0, 1, None]
    assert list(Finder().expand(str(tmp_path))) == []


def with_aspect(aspect):
    return lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(aspect))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("second_width", [160, 320])
def test_the_shape_of_pixels_may_change_midway(tmp_path, walk, second_width, threads):
    narrow = [image.resize((160, 240)) for image in walk[:13]]
    first = film(tmp_path / "a.mts", narrow, prepare=with_aspect(2))
    second = film(
        tmp_path / "b.mts",
        [image.resize((second_width, 240)) for image in walk[:13]],
        prepare=with_aspect(1),
    )
    first.write_bytes(first.read_bytes() + second.read_bytes())
    frames, error = read(first, threads=threads)
    assert ([f.image().width for f in frames], error) == ([320] * 13 + [second_width] * 13, None)


def test_a_rotation_that_the_codec_states_once_holds_throughout(tmp_path, walk):
    sideways = film(tmp_path / "a.mp4", [image.rotate(-90, expand=True) for image in walk[:13]])
    with av.open(sideways) as source, av.open(tmp_path / "b.mp4", "w") as target:
        (stream,) = source.streams
        copy = target.add_stream_from_template(stream)
        rotation = "h264_metadata=display_orientation=insert:rotate=90"
        marker = av.bitstream.BitStreamFilterContext(rotation, stream, copy)
        for packet in source.demux():
            for marked in marker.filter(packet if packet.size else None):
                marked.stream = copy
                target.mux(marked)
    frames, _ = read(tmp_path / "b.mp4")
    for frame, image in zip(frames, walk[:13], strict=True):
        assert abs(np.asarray(frame.image(), float) - np.asarray(image)).mean() < 6


def test_a_clean_aperture_is_cut_out_before_the_frame_is_turned(tmp_path, walk):
    def prepare(stream):
        with_aspect(2)(stream)
        stream.set_display_rotation(90)

    path = film(tmp_path / "a.mov", [walk[0].resize((160, 240))], prepare=prepare)
    content = bytearray(path.read_bytes())
    # 120 by 200 pixels, with their centre 10 to the right of the frame's.
    clap, at = (
        struct.pack(">I4s8i", 40, b"clap", 120, 1, 200, 1, 10, 1, 0, 1),
        content.rindex(b"pasp") - 4,
    )
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = content.rindex(parent, 0, at) - 4
        content[start : start + 4] = (int.from_bytes(content[start : start + 4]) + 40).to_bytes(4)
    path.write_bytes(content[:at] + clap + content[at:])
    ((frame,), _) = read(path)
    expected = walk[0].crop((60, 20, 300, 220)).rotate(90, expand=True)
    assert abs(np.asarray(frame.image(), float) - np.asarray(expected)).mean() < 6
