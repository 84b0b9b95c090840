"""Runs that Mien 0.2.0 stored, of two pictures, an empty file and a video, with a user's model."""

import json
import shutil

import pyarrow.parquet
import pytest

import mien
from helpers import FIRST_FORMAT, read_csv

STORED = FIRST_FORMAT.with_name("format_1_run")


@pytest.mark.parametrize(
    ("journal", "output", "read"),
    [
        ("faces.csv.journal", ["faces.csv"], read_csv),
        (
            "faces.parquet/_journal",
            ["faces.parquet", "--cluster", "local", "--threads", 1],
            lambda path: pyarrow.parquet.read_table(path).to_pylist(),
        ),
    ],
)
def test_a_stored_run_resumes_with_all_its_results(run, tmp_path, journal, output, read):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    # Only the weights of its own version may resume it.
    header, rest = (tmp_path / journal).read_text().split("\n", 1)
    weights = [network.digest for network in mien.Analyzer().networks]
    (tmp_path / journal).write_text(
        json.dumps(json.loads(header) | {"weights": weights}) + "\n" + rest
    )
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "empty.jpg").touch()
    call = ["analyze", "photos", "--model", FIRST_FORMAT, "--summary", "tracks.csv", "--resume"]
    assert "3 can no longer be found" in run(*call, "-o", *output, status=1).stderr
    resumed, stored = (
        sorted(read(folder / output[0]), key=lambda row: row["source"])
        for folder in (tmp_path, STORED)
    )
    assert [{name: row[name] for name in stored[0]} for row in resumed] == stored
    assert len(stored) == 6
    assert read_csv(tmp_path / "tracks.csv") == read_csv(STORED / "tracks.csv")


def test_stored_json_opens_whole():
    lines = map(json.loads, (STORED / "faces.csv.journal").read_text().splitlines()[1:])
    results = [line["result"] for line in lines if line["result"]]
    assert len(results) == 6
    assert [mien.Result.from_dict(result).to_dict() for result in results] == results
