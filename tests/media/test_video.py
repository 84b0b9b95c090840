import json
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import mien
from filming import CODECS, film, scene
from helpers import ASTRONAUT, assert_alike, read_csv
from mien.errors import PictureError
from mien.media.finding import Finder
from mien.media.video import Video


@pytest.fixture(scope="module")
def walk(astronaut):
    return [scene(astronaut, (20 + 3 * step, 40)) for step in range(40)]


def analyzed(path, **settings):
    return list(mien.Analyzer(**settings).analyze_many(path))


def read(path, fps=None, threads=1):
    with Video(str(path), fps, threads) as video:
        return list(video.frames()), video.error


def frame_starts(path):
    with av.open(str(path)) as container:
        return [packet.pos for packet in container.demux()]


def tracks(results):
    return [[face.track for face in result.faces] for result in results]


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


def test_tracks_cross_a_gap_and_end_at_a_cut(tmp_path, astronaut):
    pair, one = scene(astronaut, (20, 40), (190, 60)), scene(astronaut, (20, 40))
    elsewhere = scene(astronaut, (20, 40), seed=1)
    images = [one, pair, *[one] * 4, pair, *[one] * 5, pair, scene(astronaut), elsewhere]
    found = [sorted(some) for some in tracks(analyzed(film(tmp_path / "a.mp4", images, rate=2)))]
    assert found == [[1], [1, 2], *[[1]] * 4, [1, 2], *[[1]] * 5, [1, 3], [], [4]]


def test_landmarks_are_steadied_and_nothing_else_is(tmp_path, walk):
    grain = np.random.default_rng(0).normal(0, 4, (24, 240, 320, 3))
    images = [np.asarray(image) + noise for image, noise in zip(walk, grain, strict=False)]
    path = film(tmp_path / "a.mp4", [Image.fromarray(i.clip(0, 255).astype("u1")) for i in images])
    faces = [result.faces[0] for result in analyzed(path)]
    alone = [mien.analyze(frame.image()).faces[0] for frame in read(path)[0]]
    assert [(f.expression, f.box) for f in faces] == [(f.expression, f.box) for f in alone]
    steady, raw = (np.array([face.landmarks for face in some]) for some in (faces, alone))
    assert np.diff(steady, 2, axis=0).std() < 0.6 * np.diff(raw, 2, axis=0).std()
    assert abs((steady - raw).mean(axis=1)).max() < 0.4
    assert analyzed(path, threads=1) == analyzed(path, threads=3)


@pytest.mark.parametrize("end", ["mp4", "mkv", "avi"])
def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path, walk, end):
    def name(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "Cafe Wien"

    path = film(tmp_path / f"a.{end}", walk[:3], prepare=name)
    assert b"Cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Cafe", b"Caf\xe9"))
    frames, error = read(path)
    assert (len(frames), error) == (3, None)


@pytest.mark.parametrize("harm", ["cut", "noise"])
@pytest.mark.parametrize("end", ["mp4", "mkv", "webm", "avi", "mpg", "mts"])
def test_a_damaged_file_gives_its_good_frames_and_says_so(tmp_path, walk, end, harm):
    path = film(tmp_path / f"a.{end}", walk, **({"movflags": "faststart"} if end == "mp4" else {}))
    whole, noise = path.read_bytes(), np.random.default_rng(0).bytes(6000)
    # Noise that stays inside one frame can be a valid picture, so this hits a frame's header.
    middle = next(start for start in frame_starts(path)[22:] if start) - 40
    path.write_bytes(whole[:middle] + (noise + whole[middle + 6000 :] if harm == "noise" else b""))
    (frames, error), (threaded, same_error) = read(path), read(path, threads=3)
    assert 15 < len(frames) < 40
    assert "truncated" in error
    assert ([f.time for f in threaded], same_error) == ([f.time for f in frames], error)
    for frame in frames[:15]:
        shown = np.asarray(walk[round(frame.time * 25)])
        assert abs(np.asarray(frame.image(), float) - shown).mean() < 6


@pytest.mark.parametrize("cell", [188, 192])
def test_a_loss_that_a_transport_streams_counter_cannot_show_is_reported(tmp_path, walk, cell):
    path = film(tmp_path / "a.mts", walk, mpegts_m2ts_mode=str(int(cell == 192)))
    whole, starts = path.read_bytes(), frame_starts(path)
    for lost in (16 * cell, 32 * cell):
        for start in starts[21:28]:
            path.write_bytes(whole[:start] + bytes(lost) + whole[start + lost :])
            frames, error = read(path)
            assert 15 < len(frames) < 40
            assert "frames are missing" in error


@pytest.mark.parametrize("m2ts", ["0", "1"])
def test_a_pause_in_a_transport_stream_is_no_damage(tmp_path, walk, m2ts):
    times = [0, 0.04, 0.5, 0.54, 2]
    path = film(tmp_path / "a.mts", walk[:5], times=times, sound=2, mpegts_m2ts_mode=m2ts)
    frames, error = read(path)
    assert (len(frames), error) == (5, None)


@pytest.mark.parametrize("end", ["mp4", "mkv", "avi", "mts"])
def test_sound_that_outlasts_the_pictures_is_no_damage(tmp_path, walk, end):
    frames, error = read(film(tmp_path / f"a.{end}", walk[:10], sound=1.5), threads=2)
    assert (len(frames), error) == (10, None)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, walk):
    folder, images = tmp_path_factory.mktemp("tiny"), [image.reduce(5) for image in walk[:5]]
    return [film(folder / f"a.{end}", images) for end in ("mp4", "webm", "avi", "mpg", "mts")]


@given(st.integers(0, 4), st.floats(0, 1), st.binary(min_size=1, max_size=12))
def test_any_damage_gives_frames_or_a_cause(tiny, kind, place, noise):
    whole, path = tiny[kind].read_bytes(), tiny[kind].with_stem("harmed")
    offset = int(place * len(whole))
    path.write_bytes(whole[:offset] + noise + whole[offset + len(noise) :])
    try:
        frames, error = read(path, threads=2)
    except PictureError as refusal:
        frames, error = [], str(refusal)
    assert error or frames
    assert all(frame.image().width for frame in frames)


def test_each_cause_is_named(tmp_path, walk):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mov").write_text("hello")
    film(tmp_path / "real.mp4", walk[:2])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    causes = {
        "empty.mp4": "is empty",
        "text.mov": "not a video",
        "list.mp4": "not a video",
        "gone.mkv": "No such file",
    }
    for name, cause in causes.items():
        (result,) = analyzed(tmp_path / name)
        assert cause in result.error
    with pytest.raises(PictureError, match="a video, not a picture"):
        mien.analyze(tmp_path / "real.mp4")
    with pytest.raises(mien.UsageError, match="more than 0"):
        mien.Analyzer(fps=0)


def test_videos_are_found_by_name_or_content_and_only_when_wanted(tmp_path, walk):
    film(tmp_path / "a.MTS", walk[:2])
    shutil.copy(tmp_path / "a.MTS", tmp_path / "b: no extension")
    shutil.copy(ASTRONAUT, tmp_path / "c.mp4")
    assert [result.frame for result in analyzed(tmp_path)] == [0, 1, 0, 1, None]
    assert list(Finder().expand(str(tmp_path))) == []


def test_real_videos(real_files):
    assert tracks(analyzed(real_files / "py-feat" / "no_face.mp4", fps=2)) == [[]] * 8
    results = analyzed(real_files / "py-feat" / "single_face.mp4")
    assert tracks(results) == [[1]] * 72
    ends = [result.faces[0].expression.likeliest for result in (results[0], results[36])]
    assert ends == ["neutral", "happiness"]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0] * 9 + [0.85] * 3 + [0] * 9, []),
        ([0] * 9 + [0.85, 0.99, 0.85] + [0] * 9, [9, 10, 11]),
        ([0] * 5 + [0.85] * 9 + [0] * 7, list(range(5, 14))),
    ],
)
def test_a_doubtful_face_must_last(scores, expected, astronaut, face, tmp_path):
    class Scripted(mien.Analyzer):
        def describe(self, picture, script=iter(scores)):  # noqa: B008
            score = next(script)
            return mien.Result(None, faces=(replace(face, score=score),) if score else ())

    film(tmp_path / "a.mkv", [scene(astronaut)] * len(scores))
    results = Scripted(threads=1).analyze_many(tmp_path / "a.mkv")
    assert [result.frame for result in results if result.faces] == expected


def test_the_command_writes_lines_a_summary_a_drawing_and_crops(run, tmp_path, astronaut, walk):
    images = [*walk[:10], *[scene(astronaut)] * 5, *walk[15:25]]
    film(tmp_path / "=talk.mkv", images, sound=1)
    call = ["analyze", ".", ASTRONAUT, "--fps", 5, "--summary", "tracks.csv", "--draw", "."]
    done = run(*call, "--crops", "crops")
    *frames, picture = done.lines
    assert [(line["frame"], line["time"], len(line["faces"])) for line in frames] == [
        (0, 0, 1), (5, 0.2, 1), (10, 0.4, 0), (15, 0.6, 1), (20, 0.8, 1)
    ]  # fmt: skip
    assert "frame" not in picture
    assert "track" not in picture["faces"][0]
    assert "5 faces in 1 picture and 5 frames of 1 video" in done.stderr

    (row,) = read_csv(tmp_path / "tracks.csv")
    faces = [face for line in frames for face in line["faces"]]
    expected = {
        "track": 1,
        "start": 0,
        "end": 1,
        "seconds": 0.8,
        "frames": 4,
        "x1": np.mean([face["box"][0] for face in faces]),
        "happiness": np.mean([face["expression"]["happiness"] for face in faces]),
    }
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, rel=2e-3)

    (drawing,) = tmp_path.glob("*.drawn.mp4")
    with av.open(drawing) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert container.duration / 1e6 == pytest.approx(1, abs=0.1)
    drawn, _ = read(drawing)
    assert [frame.time for frame in drawn] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8], abs=0.03)
    changes = [
        abs(np.asarray(frame.image().resize((320, 240)), float) - np.asarray(image)).max()
        for frame, image in zip(drawn, images[::5], strict=True)
    ]
    assert changes[1] > 100 > 30 > changes[2]
    assert len(list(tmp_path.glob("crops/*.faces/track1.frame*.jpg"))) == 4

    assert "tracks.csv exists" in run(*call, status=2).stderr
    again = run(*call, "--crops", "crops", "--overwrite", "--where", "time > 0.5")
    assert again.lines == frames[3:]
    assert len(list(tmp_path.glob("crops/*.faces/*"))) == 2
    assert read_csv(tmp_path / "tracks.csv")[0]["seconds"] == "0.4"


def test_resume_skips_finished_videos_and_redoes_the_rest(run, tmp_path, walk):
    for name in ("a.mp4", "b.mp4"):
        film(tmp_path / name, walk[:6])
    whole = film(tmp_path / "c.mkv", walk[:20]).read_bytes()
    (tmp_path / "c.mkv").write_bytes(whole[: len(whole) // 2])
    call = ["analyze", "a.mp4", "b.mp4", "c.mkv", "-o", "faces.csv", "--summary", "tracks.csv"]
    run(*call, status=1)
    outputs = {path: path.read_bytes() for path in tmp_path.glob("*.csv")}
    *rows, last = read_csv(tmp_path / "faces.csv")
    assert [(row["frame"], row["time"], row["track"]) for row in rows[:2]] == [
        ("0", "0.0", "1"), ("1", "0.04", "1")
    ]  # fmt: skip
    assert (rows[-1]["source"], rows[-1]["error"]) == ("c.mkv", "")
    assert "truncated" in last["error"]

    journal = tmp_path / "faces.csv.journal"
    lines = journal.read_bytes().splitlines(keepends=True)
    in_the_second_video = b"".join(lines[:11])
    with_a_hole = b"".join([*lines[:3], b"\0" * 99 + b"\n", *lines[4:]])
    for kept in (in_the_second_video, with_a_hole):
        journal.write_bytes(kept)
        assert "2 videos; 1 could not be read; 1 done" in run(*call, "--resume", status=1).stderr
        assert {path: path.read_bytes() for path in outputs} == outputs
    assert "fps" in run(*call, "--resume", "--fps", 5, status=2).stderr


def test_without_the_extra_a_named_video_is_refused_and_a_folders_is_counted(tmp_path, walk):
    film(tmp_path / "a.mp4", walk[:2])
    shutil.copy(ASTRONAUT, tmp_path)
    script = "import sys; sys.modules['av'] = None; from mien.cli import main; main()"
    named, folder = (
        subprocess.run(
            [sys.executable, "-c", script, "analyze", path], capture_output=True, text=True
        )
        for path in (tmp_path / "a.mp4", tmp_path)
    )
    assert (named.returncode, named.stdout, named.stderr.count("\n")) == (2, "", 1)
    assert (folder.returncode, len(json.loads(folder.stdout)["faces"])) == (0, 1)
    assert 'pip install ".[video]"' in named.stderr
    assert "passed over 1 .mp4 (video needs av: in a copy of Mien, run pip" in folder.stderr
