import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import chain

import dask.config
import psutil
import pyarrow.parquet
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

from filming import film, scene
from helpers import ASTRONAUT, FIRST_FORMAT, encoded
from mien.batch.cluster import worker
from mien.batch.cluster.parts import chunks
from mien.batch.entry import Input

# No picture is known to crash a decoder, so the workers are made to die of one.
DIE_OF_POISON = """
import os, sys
sys.addaudithook(lambda event, on: event == "open" and "poison.jpg" in str(on[0]) and os._exit(1))
"""


@contextmanager
def two_workers(*preload):
    """Its workers start in another folder than the command does."""
    settings = {
        "distributed.scheduler.allowed-failures": 1,
        "distributed.worker.profile.enabled": False,
    }
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            preload=list(preload),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def dask_client():
    with two_workers() as client:
        yield client


@pytest.fixture
def mortal_client():
    """A cluster of its own, since Dask does not always bring a killed worker back."""
    with two_workers(DIE_OF_POISON) as client:
        yield client


@pytest.fixture
def address(dask_client):
    return dask_client.scheduler.address


@pytest.fixture
def photos(tmp_path, astronaut):
    (tmp_path / "photos").mkdir()
    for index in range(120):
        small = astronaut.crop((130 + index // 10, 20 + index % 10, 330, 220)).reduce(2)
        (tmp_path / "photos" / f"{index:03}.jpg").write_bytes(encoded(small))
    return tmp_path / "photos"


def rows(path):
    return pyarrow.parquet.read_table(path).to_pylist()


def started(folder, *arguments):
    command = [sys.executable, "-m", "mien", "analyze", *arguments]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def wait_for(condition, process):
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return found


def test_everything_equals_a_local_runs(run, address, photos, tmp_path, astronaut):
    film(photos / "050.mp4", [scene(astronaut, (9, 9))] * 10)
    (photos / "060.jpg").write_bytes(b"")
    shutil.copy(FIRST_FORMAT, tmp_path)
    call = ["analyze", "photos", "--model", "format_1.onnx", "--fps", 10]
    call += ["--where", "source != 'photos/007.jpg'"]

    def outputs(name):
        return ["-o", f"{name}.parquet", "--summary", f"{name}.csv", "--crops", "crops"]

    here = run(*call, *outputs("here"), status=1)
    (tmp_path / "crops").rename(tmp_path / "here")
    there = run(*call, *outputs("there"), "--cluster", address, status=1)
    (tmp_path / "crops").rename(tmp_path / "there")
    assert rows(tmp_path / "there.parquet") == rows(tmp_path / "here.parquet")
    assert len(rows(tmp_path / "there.parquet")) == 120 - 1 + 4
    assert there.stderr == here.stderr
    assert (tmp_path / "there.csv").read_text() == (tmp_path / "here.csv").read_text()
    assert sorted(os.listdir(tmp_path / "there")) == sorted(os.listdir(tmp_path / "here"))


def test_resume_does_only_the_parts_that_are_missing_or_changed(
    run, address, dask_client, photos, tmp_path
):
    call, folder = ["analyze", "photos", "-o", "faces.parquet"], tmp_path / "faces.parquet"
    call += ["--cluster", address]
    loads = dask_client.run(lambda: worker._load.cache_info().misses)
    run(*call)
    for name, misses in dask_client.run(lambda: worker._load.cache_info().misses).items():
        assert misses <= loads[name] + 1
    assert "--resume" in run(*call, status=2).stderr
    assert "min_face" in run(*call, "--resume", "--min-face", 9, status=2).stderr
    before = {path.name[-24:]: path.stat().st_mtime_ns for path in folder.glob("*.parquet")}
    max(folder.glob("*.parquet")).unlink()
    shutil.copy(ASTRONAUT, photos / "000 new.jpg")
    assert "done earlier" in run(*call, "--resume").stderr
    after = {path.name[-24:]: path.stat().st_mtime_ns for path in folder.glob("*.parquet")}
    assert len(after.items() & before.items()) >= len(before) - 3 > 0
    assert [row["source"] for row in rows(folder)] == sorted(
        f"photos/{name}" for name in os.listdir(photos)
    )
    assert set(os.listdir(folder)) - {path.name for path in folder.glob("part-*")} == {"_SUCCESS"}


def test_a_killed_worker_and_a_picture_that_kills_lose_and_double_nothing(
    run, mortal_client, photos, tmp_path
):
    address = mortal_client.scheduler.address
    shutil.copy(ASTRONAUT, photos / "100 poison.jpg")
    run("analyze", "photos", "-o", "here.parquet")
    victim = min(mortal_client.run(os.getpid).values())
    folder = tmp_path / "faces.parquet"
    with started(tmp_path, "photos", "-o", folder, "--cluster", address) as process:
        wait_for(
            lambda: any(".crashes" in f.path for f in psutil.Process(victim).open_files()), process
        )
        os.kill(victim, signal.SIGKILL)
        assert "100 poison.jpg: a worker died 3 times" in process.stderr.read()
    assert process.returncode == 1
    found, expected = rows(folder), rows(tmp_path / "here.parquet")
    poisoned, _ = found.pop(100), expected.pop(100)
    assert found == expected
    assert (poisoned["source"], poisoned["score"]) == ("photos/100 poison.jpg", None)
    assert not list(folder.glob(".*"))
    again = run("analyze", "photos", "-o", folder, "--cluster", address, "--resume", status=1)
    assert "0 pictures; 1 could not be read; 121 done earlier" in again.stderr


def test_a_local_cluster_listens_on_loopback_alone(photos, tmp_path):
    folder = tmp_path / "faces.parquet"
    with started(
        tmp_path, "photos", "-o", folder, "--cluster", "local", "--threads", "2"
    ) as process:
        wait_for(folder.exists, process)
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
        sockets = list(chain.from_iterable(member.net_connections() for member in family))
        assert process.stderr.read() == "120 faces in 120 pictures\n"
    assert {end.ip for one in sockets for end in (one.laddr, one.raddr) if end} == {"127.0.0.1"}
    assert sum(one.status == "LISTEN" for one in sockets) >= 3
    assert (process.returncode, len(rows(folder))) == (0, 120)


def test_a_wrong_call_writes_and_removes_nothing(run, tmp_path):
    (tmp_path / "mine.parquet").mkdir()
    (tmp_path / "mine.parquet" / "part-0.parquet").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for arguments, message in [
        (["-o", "faces.csv", "--cluster", "local"], "-o NAME.parquet"),
        (["-o", "mine.parquet", "--overwrite", "--cluster", "local"], "not from --cluster"),
        (["-o", "faces.parquet", "--cluster", "nonsense://127.0.0.1:1"], "cannot reach"),
    ]:
        assert message in run("analyze", ASTRONAUT, *arguments, status=2).stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_a_new_file_among_many_changes_few_chunks():
    def digests(names):
        inputs = (Input(number, name, "", False) for number, name in enumerate(names, 1))
        return {chunk.digest for chunk in chunks(inputs, "")}

    names = [f"photos/{index:06}.jpg" for index in range(20_000)]
    before, after = digests(names), digests(["new.jpg", *names])
    assert len(after - before) < 10 < len(before) / 10


@given(
    st.lists(st.tuples(st.text(max_size=4), st.sampled_from([False] * 30 + [True])), max_size=200)
)
def test_chunks_hold_every_input_once_and_a_video_alone(sources):
    inputs = [Input(n, f"{n}{name!a}", "", video) for n, (name, video) in enumerate(sources, 1)]
    made = list(chunks(inputs, ""))
    assert [item for chunk in made for item in chunk.inputs] == inputs
    assert [chunk.name for chunk in made] == sorted({chunk.name for chunk in made})
    assert all(len(c.inputs) == 1 for c in made if any(item.is_video for item in c.inputs))


def test_rows_outlast_files_that_are_out_of_reach(run, address, photos, tmp_path):
    folder, away = tmp_path / "faces.parquet", tmp_path / "away"
    call = ["analyze", "photos", "photos/119.jpg", "-o", folder, "--cluster", address]
    call += ["--answers", "box"]
    run(*call)
    whole = rows(folder)
    away.mkdir()
    for index in (*range(10, 100), 119):
        shutil.move(photos / f"{index:03}.jpg", away)
    for _ in range(2):
        assert "91 can no longer be found" in run(*call, "--resume").stderr
        assert sorted(rows(folder), key=str) == sorted(whole, key=str)
    for path in away.iterdir():
        shutil.move(path, photos)
    assert "no longer" not in run(*call, "--resume").stderr
    assert rows(folder) == whole
    # Another working folder holds none of them.
    with started(away, *map(str, call[1:]), "--resume") as process:
        assert "120 can no longer be found" in process.stderr.read()
    assert [row for row in rows(folder) if not row["error"]] == whole


def test_resume_tries_only_the_failed_inputs_again(run, address, photos, tmp_path):
    victim, folder = photos / "050.jpg", tmp_path / "faces.parquet"
    content, status = victim.read_bytes(), victim.stat()

    def rewrite(content):
        victim.write_bytes(content)
        os.utime(victim, ns=(status.st_atime_ns, status.st_mtime_ns))

    call = ["analyze", "photos", "--answers", "box", "-o"]
    run(*call, "here.parquet")
    rewrite(bytes(len(content)))
    run(*call, folder, "--cluster", address, status=1)
    rewrite(content)
    done = run(*call, folder, "--cluster", address, "--resume")
    assert done.stderr == "1 face in 1 picture; 119 done earlier\n"
    assert rows(folder) == rows(tmp_path / "here.parquet")
