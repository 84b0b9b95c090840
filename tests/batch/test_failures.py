"""Whatever goes wrong with one input is that input's error, and the run goes on."""

import shutil

import pytest

import mien
from filming import film, scene
from helpers import ASTRONAUT, read_csv
from mien.analysis.detector import Detector
from mien.batch.destinations import Destinations
from mien.batch.entry import Input
from mien.batch.job import Job
from mien.media.video import Video


def test_a_video_that_cannot_be_drawn_keeps_its_frames(run, tmp_path, astronaut):
    times = [0, 0.04, 7 * 3600, 7 * 3600 + 0.04]
    film(tmp_path / "a.mkv", [scene(astronaut, (9, 9))] * 4, times=times)
    run("analyze", "a.mkv", ASTRONAUT, "--draw", "drawn", "-o", "faces.csv", status=1)
    *frames, failure, picture = read_csv(tmp_path / "faces.csv")
    assert [float(row["time"]) for row in frames] == times
    assert "timestamps jump by 7.0 hours" in failure["error"]
    assert picture["score"]
    assert sorted(path.suffix for path in (tmp_path / "drawn").iterdir()) == ["", ".jpg"]


@pytest.mark.parametrize("draw", [False, True])
def test_a_video_may_be_moved_while_it_is_read(tmp_path, astronaut, draw, monkeypatch):
    path, detect = film(tmp_path / "a.mp4", [scene(astronaut, (9, 9))] * 4), Detector.detect

    def moving(*arguments):
        if path.exists():
            path.rename(tmp_path / "moved.mp4")
        return detect(*arguments)

    monkeypatch.setattr(Detector, "detect", moving)
    job = Job(mien.Analyzer(), Destinations(draw=tmp_path / "drawn" if draw else None))
    items = [Input(1, str(path), "", True), Input(2, str(ASTRONAUT), "", False)]
    *frames, last, picture = (entry.result for _, entry in job.entries(items, threads=1))
    assert [result.frame for result in frames] == [0, 1, 2, 3]
    assert not draw or "No such file" in last.error
    assert picture.faces


def test_an_unforeseen_fault_is_one_inputs_error(tmp_path, astronaut, monkeypatch):
    film(tmp_path / "a.mp4", [scene(astronaut)] * 4)
    shutil.copy(ASTRONAUT, tmp_path / "b.jpg")
    astronaut.reduce(2).save(tmp_path / "c.jpg")
    frames = Video.frames

    def breaking(video):
        yield next(frames(video))
        raise OSError(116, "Stale file handle")

    class Faulty(mien.Analyzer):
        def describe(self, picture):
            return super().describe(picture) if picture.size != astronaut.size else 1 / 0

    monkeypatch.setattr(Video, "frames", breaking)
    assert [result.error for result in Faulty(threads=2).analyze_many(tmp_path)] == [
        None, "Stale file handle", "ZeroDivisionError: division by zero", None
    ]  # fmt: skip
