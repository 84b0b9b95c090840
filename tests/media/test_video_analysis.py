import json
import shutil
import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

import mien
from filming import analyzed, film, read, scene, tracks
from helpers import ASTRONAUT, read_csv
from mien.analysis.keyframes import described_frames


def test_tracks_cross_a_gap_and_end_at_a_cut(tmp_path, astronaut):
    pair, one = scene(astronaut, (20, 40), (190, 60)), scene(astronaut, (20, 40))
    elsewhere = scene(astronaut, (20, 40), seed=1)
    images = [one, pair, *[one] * 4, pair, *[one] * 5, pair, scene(astronaut), elsewhere]
    found = [sorted(some) for some in tracks(analyzed(film(tmp_path / "a.mp4", images, rate=2)))]
    assert found == [[1], [1, 2], *[[1]] * 4, [1, 2], *[[1]] * 5, [1, 3], [], [4]]


def test_landmarks_are_steadied_but_not_boxes_eyes_or_expressions(tmp_path, walk):
    grain = np.random.default_rng(0).normal(0, 4, (24, 240, 320, 3))
    images = [np.asarray(image) + noise for image, noise in zip(walk, grain, strict=False)]
    path = film(tmp_path / "a.mp4", [Image.fromarray(i.clip(0, 255).astype("u1")) for i in images])
    faces = [result.faces[0] for result in analyzed(path)]
    alone = [mien.analyze(frame.image()).faces[0] for frame in read(path)[0]]
    following = described_frames(read(path)[0], mien.Analyzer().stream(1).tracker, threads=1)
    followed = [result.faces[0] for _, result in following]
    assert [(f.expression, f.box, f.eyes) for f in faces] == [
        (f.expression, f.box, f.eyes) for f in followed
    ]
    steady, raw = (np.array([face.landmarks for face in some]) for some in (faces, alone))
    assert np.diff(steady, 2, axis=0).std() < 0.6 * np.diff(raw, 2, axis=0).std()
    assert abs((steady - raw).mean(axis=1)).max() < 0.4
    assert analyzed(path, threads=1) == analyzed(path, threads=3)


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

        def stream(self, threads):
            return replace(super().stream(threads), tracker=None)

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
