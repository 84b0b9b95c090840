import shutil

import duckdb
import pandas
import polars
import pytest
from PIL import Image

import mien
from filming import film, scene
from helpers import ASTRONAUT, FIRST_FORMAT, read_csv


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (99, 66), "skyblue").save(tmp_path / "photos" / "a sky.png")
    shutil.copy(ASTRONAUT, tmp_path / "photos" / 'b, "c".jpg')
    (tmp_path / "photos" / "empty.jpg").touch()
    return tmp_path / "photos"


@pytest.mark.parametrize(
    "output", [["faces.csv"], ["faces.parquet", "--cluster", "local", "--threads", 1]]
)
def test_pandas_polars_and_duckdb_read_numbers_and_gaps(run, photos, tmp_path, face, output):
    run("analyze", "photos", "-o", *output, status=1)
    path = tmp_path / output[0]
    reader = f"read_{path.suffix[1:]}"
    tables = [
        polars.from_pandas(getattr(pandas, reader)(path)),
        getattr(polars, reader)(path),
        duckdb.sql(f"from '{path}'").pl(),
    ]
    for table in tables:
        assert table["age"].to_list() == [None, face.age.years, None]
        assert table["error"].to_list() == [None, None, "the file is empty"]
        assert table["source"][1] == 'photos/b, "c".jpg'


def test_to_pandas_is_the_csv(run, photos, tmp_path, astronaut):
    film(photos / "talk.mp4", [scene(astronaut, (9, 9))] * 2)
    run("analyze", photos, "-o", "faces.csv", "--model", FIRST_FORMAT, status=1)
    table = mien.to_pandas(mien.Analyzer(models=FIRST_FORMAT).analyze_many(photos))
    written = pandas.read_csv(tmp_path / "faces.csv", dtype=table.dtypes.to_dict())
    pandas.testing.assert_frame_equal(table, written)
    assert (table["age"].dtype, table["track"].dtype) == ("float64", "Int64")
    assert mien.to_pandas([]).shape == (0, len(mien.to_pandas(mien.analyze(ASTRONAUT)).columns))


def test_an_answer_that_is_left_out_has_no_column(run, photos, tmp_path):
    call = ["analyze", "photos", "-o", "faces.csv"]
    run(*call, "--answers", "age", status=1)
    assert " ".join(read_csv(tmp_path / "faces.csv")[0]) == (
        "source width height error x1 y1 x2 y2 score age age_low age_high "
        "face faces size relative_size"
    )
    assert "answers" in run(*call, "--resume", status=2).stderr
    refused = run("analyze", "photos", "--answers", "age", "--where", "smiling > 0", status=2)
    assert "needs attributes in --answers" in refused.stderr
