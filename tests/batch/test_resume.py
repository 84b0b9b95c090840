import errno
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from filming import film, scene
from helpers import ASTRONAUT, read_csv
from mien.batch.journal import Journal, read_header
from mien.batch.worklist import Worklist
from mien.files import replacing

CALL = ["analyze", "photos", "-o", "faces.csv"]


@pytest.fixture
def photos(tmp_path, astronaut):
    (tmp_path / "photos").mkdir()
    for index in range(6):
        astronaut.rotate(index).save(tmp_path / "photos" / f"{index}.jpg")
    return tmp_path / "photos"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_ends_with_the_rows_of_an_unbroken_one(run, photos, tmp_path, stop):
    for index in range(6, 150):
        (photos / f"{index}.jpg").symlink_to(f"{index % 6}.jpg")
    run("analyze", "photos", "-o", "unbroken.csv", "--crops", "crops")
    shutil.rmtree(tmp_path / "crops")
    journal = tmp_path / "faces.csv.journal"
    command = [sys.executable, "-m", "mien", *CALL, "--crops", "crops"]
    # A job in the background inherits an ignored SIGINT.
    with subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > 20_000):
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        assert "another run" in run(*CALL, "--overwrite", status=2).stderr
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
    assert process.returncode in (130, -signal.SIGKILL)
    assert not (tmp_path / "faces.csv").exists()
    assert "--resume" in run(*CALL, "--crops", "crops", status=2).stderr
    assert "done earlier" in run(*CALL, "--crops", "crops", "--resume").stderr
    assert (tmp_path / "faces.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()
    assert len(list((tmp_path / "crops").glob("[!.]*"))) == 150


@pytest.mark.parametrize("kept", [0, 20, 3000, -1])
def test_a_journal_may_end_anywhere(run, photos, tmp_path, kept):
    run(*CALL)
    output, journal = tmp_path / "faces.csv", tmp_path / "faces.csv.journal"
    whole = output.read_bytes()
    output.unlink()
    journal.write_bytes(journal.read_bytes()[:kept])
    run(*CALL, "--resume")
    assert output.read_bytes() == whole


def test_resuming_follows_the_folder_as_it_is_now(run, photos, tmp_path):
    run(*CALL)
    shutil.copy(ASTRONAUT, photos / "0 new.jpg")
    (photos / "2.jpg").rename(tmp_path / "2.jpg")
    (photos / "3.jpg").write_bytes(b"")
    assert "4 done earlier" in run(*CALL, "--resume", status=1).stderr
    (tmp_path / "2.jpg").rename(photos / "2.jpg")
    run("analyze", "photos", "-o", "fresh.csv", status=1)
    assert read_csv(tmp_path / "faces.csv") == read_csv(tmp_path / "fresh.csv")


@pytest.mark.parametrize(
    ("extra", "named"),
    [(["--min-face", "30"], "min_face"), (["--where", "age > 1"], "where"), (["x.jpg"], "inputs")],
)
def test_changed_settings_are_refused_and_nothing_is_lost(run, photos, tmp_path, extra, named):
    run(*CALL)
    before = {path: path.read_bytes() for path in tmp_path.glob("faces.*")}
    assert named in run(*CALL, *extra, "--resume", status=2).stderr
    assert {path: path.read_bytes() for path in before} == before


def test_changed_weights_are_refused(run, photos, tmp_path):
    run(*CALL)
    journal = tmp_path / "faces.csv.journal"
    header, rest = journal.read_text().split("\n", 1)
    journal.write_text(json.dumps(json.loads(header) | {"weights": ["older"]}) + "\n" + rest)
    assert "weights" in run(*CALL, "--resume", status=2).stderr


def test_resume_never_replaces_a_file_that_it_has_no_journal_of(run, photos, tmp_path):
    (tmp_path / "faces.csv").write_text("mine")
    run(*CALL, "--resume", status=2)
    assert (tmp_path / "faces.csv").read_text() == "mine"


def test_rows_outlast_a_share_that_is_unmounted(run, photos, tmp_path, astronaut):
    share, output = photos / "2 share", tmp_path / "faces.csv"
    share.mkdir()
    shutil.copy(ASTRONAUT, share / os.fsdecode(b"caf\xe9.jpg"))
    film(share / "talk.mp4", [scene(astronaut, (9, 9))] * 2)
    named = shutil.copy(ASTRONAUT, tmp_path / "named.jpg")
    call = [*CALL, "named.jpg", "--summary", "tracks.csv", "--crops", "crops"]
    run(*call)
    kept = [output, tmp_path / "tracks.csv", *(tmp_path / "crops").rglob("*.jpg")]
    before = [path.read_bytes() for path in kept]
    share.rename(tmp_path / "away")
    named.rename(tmp_path / "away.jpg")
    assert "6 done earlier; 3 can no longer be found" in run(*call, "--resume").stderr
    assert [path.read_bytes() for path in kept] == before
    (tmp_path / "away").rename(share)
    assert "0 pictures; 8 done earlier; 1 can no longer" in run(*call, "--resume").stderr
    assert output.read_bytes() == before[0]
    run(*call, "--overwrite", status=1)
    assert read_csv(output)[-1]["error"] == "No such file or directory"


def test_resume_replaces_no_other_runs_summary(run, tmp_path, astronaut):
    film(tmp_path / "a.mp4", [scene(astronaut, (9, 9))] * 2)
    run("analyze", "a.mp4", "--summary", "tracks.csv")
    before, call = (tmp_path / "tracks.csv").read_bytes(), ["analyze", ASTRONAUT, "-o", "new.csv"]
    assert "exists" in run(*call, "--resume", "--summary", "tracks.csv", status=2).stderr
    run(*call)
    assert "not from the run" in run(*call, "--resume", "--summary", "tracks.csv", status=2).stderr
    assert (tmp_path / "tracks.csv").read_bytes() == before


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_may_have_no_locks(tmp_path, monkeypatch, code):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "lockf", refuse)
    with closing(Worklist([])) as worklist:
        Journal(tmp_path / "journal", {"where": "x"}, worklist, resume=False).close()
    assert read_header(tmp_path / "journal")["where"] == "x"


def test_resume_removes_what_a_kill_left_half_written(run, photos, tmp_path):
    call = [*CALL, "--draw", "drawn"]
    run(*call)
    journal, whole = tmp_path / "faces.csv.journal", set(tmp_path.rglob("*"))
    journal.write_bytes(journal.read_bytes()[:-9])
    targets = [next(tmp_path.glob("drawn/5-*")), tmp_path / "faces.csv"]
    writers = [replacing(path) for path in (*targets, tmp_path / "drawn" / "another run's.jpg")]
    partials = [writer.__enter__() for writer in writers]
    for partial in partials:
        partial.touch()
    run(*call, "--resume")
    assert set(tmp_path.rglob("*")) == whole | {partials[-1]}
