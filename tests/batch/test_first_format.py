"""Runs that Mien 0.2.0 stored, of two pictures, an empty file and a video, with a user's model."""

import json
import shutil

import pyarrow.parquet
import pytest

import mien
from helpers import ASTRONAUT, FIRST_FORMAT, read_csv

STORED = FIRST_FORMAT.with_name("format_1_run")


CALL = ["analyze", "photos", "--model", FIRST_FORMAT, "--summary", "tracks.csv", "--resume"]
CLUSTER = ["-o", "faces.parquet", "--cluster", "local", "--threads", 1, "--min-score", 0.8]


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "empty.jpg").touch()
    return tmp_path


def read_parquet(path):
    return pyarrow.parquet.read_table(path).to_pylist()


def assert_kept(folder, name, read, count):
    """Every stored cell is still there, beside those of the new columns."""
    resumed, stored = (
        sorted(read(place / name), key=lambda row: row["source"]) for place in (folder, STORED)
    )
    assert [{column: row[column] for column in stored[0]} for row in resumed] == stored
    assert len(stored) == count


def test_a_stored_run_resumes_with_all_its_results(run, folder):
    said = run(*CALL, "-o", "faces.csv", status=1).stderr
    assert "3 can no longer be found" in said
    assert "keep its answers" in said
    assert_kept(folder, "faces.csv", read_csv, 6)
    assert_kept(folder, "tracks.csv", read_csv, 1)


def test_new_pictures_of_a_stored_run_get_the_new_answers(run, folder):
    shutil.copy(ASTRONAUT, folder / "photos" / "new.jpg")
    run(*CALL, "-o", "faces.csv", status=1)
    posed = [row["source"] for row in read_csv(folder / "faces.csv") if row["yaw"]]
    assert posed == ["photos/new.jpg"]


def test_a_clusters_parts_never_mix_weights_and_stay_whole(run, folder):
    assert "have changed: weights" in run(*CALL, *CLUSTER, status=2).stderr
    assert read_parquet(folder / "faces.parquet") == read_parquet(STORED / "faces.parquet")


def test_a_clusters_stored_parts_are_read_by_a_run_of_the_same_weights(run, folder):
    journal = folder / "faces.parquet" / "_journal"
    header, rest = journal.read_text().split("\n", 1)
    weights = [network.digest for network in mien.Analyzer().networks]
    journal.write_text(json.dumps(json.loads(header) | {"weights": weights}) + "\n" + rest)
    assert "3 can no longer be found" in run(*CALL, *CLUSTER, status=1).stderr
    assert_kept(folder, "faces.parquet", read_parquet, 6)
    assert_kept(folder, "tracks.csv", read_csv, 1)


def test_stored_json_opens_whole():
    lines = map(json.loads, (STORED / "faces.csv.journal").read_text().splitlines()[1:])
    results = [line["result"] for line in lines if line["result"]]
    assert len(results) == 6
    assert [mien.Result.from_dict(result).to_dict() for result in results] == results
