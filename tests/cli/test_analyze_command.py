import contextlib
import os
import pty
import shutil
import subprocess
import sys

import numpy as np
import pyarrow.parquet
import pytest
from PIL import Image

import mien
from helpers import ASTRONAUT, read_csv


@pytest.fixture
def trip(tmp_path, astronaut):
    (tmp_path / "trip" / "day").mkdir(parents=True)
    shutil.copy(ASTRONAUT, tmp_path / "trip" / "ana.jpg")
    astronaut.save(tmp_path / "trip" / "ana.png")
    pair = Image.new("RGB", (1024, 512))
    pair.paste(astronaut, (0, 0))
    pair.paste(astronaut.resize((300, 300)), (600, 0))
    pair.save(tmp_path / "trip" / "day" / "ana.jpg")
    Image.new("RGB", (99, 66), "skyblue").save(tmp_path / "trip" / "sky.JPG")
    (tmp_path / "trip" / "ana.xmp").touch()
    return tmp_path / "trip"


def pictures(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def on_a_terminal(folder, *arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "mien", *arguments]
    environment = os.environ | {"COLUMNS": "120", "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, cwd=folder, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_json_lines(run, trip, face):
    done = run("analyze", "trip")
    assert [(line["source"], len(line["faces"])) for line in done.lines] == [
        ("trip/ana.jpg", 1), ("trip/ana.png", 1), ("trip/day/ana.jpg", 2), ("trip/sky.JPG", 0)
    ]  # fmt: skip
    assert done.lines[0] == {
        "source": "trip/ana.jpg",
        "width": 512,
        "height": 512,
        "error": None,
        "faces": [face.to_dict()],
    }
    assert (
        " ".join(done.lines[0]["faces"][0])
        == "box score landmarks attributes expression age sex pose eyes quality"
    )
    assert "4 faces in 4 pictures; passed over 1 .xmp" in done.stderr


def test_a_terminal_gets_a_table_with_no_judgements(trip):
    shutil.copy(ASTRONAUT, trip / "[red]\x1b]0;x\a.jpg")
    shown = on_a_terminal(trip.parent, "analyze", "trip")
    for words in ("expression", "female", "happiness", "smiling", "no face", r"[red]\x1b]0;x"):
        assert words in shown
    assert "\x1b]0;x" not in shown
    assert "{" not in shown


def test_captions_hold_no_judgement(face):
    fields = face.to_dict()
    fields["attributes"] = dict.fromkeys(mien.ATTRIBUTES, 1.0)
    words = " ".join(mien.Face.from_dict(fields).words())
    assert "glasses" in words
    assert not any(word in words for word in ("attractive", "chubby", "big", "chin", "pale"))


def test_a_failed_input_gets_a_line_and_the_run_goes_on(run, trip):
    done = run("analyze", "gone.jpg", "trip/ana.jpg", status=1)
    assert [(line["error"], len(line["faces"])) for line in done.lines] == [
        ("No such file or directory", 0), (None, 1)
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a picture"),
        (["empty"], "found no pictures"),
        (["trip", "-o", "out.xlsx"], ".jsonl, .csv or .parquet"),
        (["trip", "-o", "trip/ana.jpg", "--overwrite"], ".jsonl, .csv or .parquet"),
        (["trip", "--resume"], "needs the -o"),
        (["trip", "--where", "happy > 1", "-o", "out.csv"], "happiness"),
        (["trip", "--draw", "trip/ana.jpg"], "not a folder"),
        (["--files-from", "absent.txt"], "absent.txt: No such file"),
    ],
)
def test_a_wrong_call_writes_nothing(run, trip, tmp_path, arguments, message):
    (tmp_path / "empty").mkdir()
    before = sorted(tmp_path.rglob("*"))
    assert message in run("analyze", *arguments, status=2).stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_tables_have_a_row_a_face_and_lose_no_input(run, trip, tmp_path, face):
    for name in ("faces.csv", "faces.parquet"):
        assert run("analyze", "trip", "gone.jpg", "-o", name, status=1).stdout == ""
    rows = pyarrow.parquet.read_table(tmp_path / "faces.parquet").to_pylist()
    assert [row["score"] is None for row in rows] == [False] * 4 + [True] * 2
    assert (rows[4]["width"], rows[5]["error"]) == (99, "No such file or directory")
    expected = {
        **face.attributes,
        **face.expression,
        "x1": face.box[0],
        "y2": face.box[3],
        "age": face.age.years,
        "age_low": face.age.low,
        "female": face.sex.female,
        "landmark_67_y": face.landmarks[67][1],
    }
    assert {name: rows[0][name] for name in expected} == expected
    as_text = [
        {name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows
    ]
    assert read_csv(tmp_path / "faces.csv") == as_text


def test_any_file_name_stays_text(run, tmp_path):
    names = ["=1+1.jpg", "@a.jpg", 'é, "宇"\n.jpg', os.fsdecode(b"caf\xe9.jpg"), "x" * 251 + ".jpg"]
    for name in names:
        shutil.copy(ASTRONAUT, tmp_path / name)
    assert [line["source"] for line in run("analyze", *names, "--draw", "drawn").lines] == names
    assert len(pictures(tmp_path / "drawn")) == len(names)
    run("analyze", *names, "-o", "faces.csv")
    run("analyze", *names, "-o", "faces.parquet")
    sources = [row["source"] for row in read_csv(tmp_path / "faces.csv")]
    assert sources[:4] == ["'=1+1.jpg", "'@a.jpg", names[2], r"caf\udce9.jpg"]
    assert pyarrow.parquet.read_table(tmp_path / "faces.parquet")["source"][0].as_py() == names[0]


def test_files_from(run, trip, tmp_path):
    (tmp_path / "list.txt").write_bytes(b"\xef\xbb\xbftrip/sky.JPG\r\n\r\ntrip/day\r\n")
    sources = ["trip/sky.JPG", "trip/day/ana.jpg"]
    assert [line["source"] for line in run("analyze", "--files-from", "list.txt").lines] == sources
    piped = run("analyze", "--files-from", "-", stdin="\n".join(sources))
    assert [line["source"] for line in piped.lines] == sources


def test_where_filters_results_and_pictures(run, trip, tmp_path):
    done = run("analyze", "trip", "--where", "x1 > 512", "--crops", "crops", "--draw", "drawn")
    assert [(line["source"], len(line["faces"])) for line in done.lines] == [
        ("trip/day/ana.jpg", 1)
    ]
    assert len(pictures(tmp_path / "crops")) == len(pictures(tmp_path / "drawn")) == 1


@pytest.mark.parametrize("option", [["-o", "faces.csv"], ["--draw", "out"], ["--crops", "out"]])
def test_an_existing_output_needs_overwrite(run, trip, option):
    run("analyze", "trip", *option)
    assert "--overwrite" in run("analyze", "trip", *option, status=2).stderr
    run("analyze", "trip", *option, "--overwrite")


def test_drawing_into_the_source_folder_harms_and_doubles_nothing(run, trip, astronaut):
    sources = {path: path.read_bytes() for path in trip.rglob("*.*")}
    first = run("analyze", "trip", "--draw", "trip")
    assert run("analyze", "trip", "--draw", "trip", "--overwrite").lines == first.lines
    assert {path: path.read_bytes() for path in sources} == sources
    drawings = sorted(trip.glob("*.drawn.jpg"))
    assert len(drawings) == 4
    square = next(image for image in map(Image.open, drawings) if image.size == (512, 512))
    change = abs(np.asarray(square, float) - np.asarray(astronaut)).max(axis=2)
    assert change[50:190, 170:280].max() > 100 > change[400:].max()
    refused = run("analyze", drawings[0], "--draw", "trip", "--overwrite", status=2)
    assert "is itself an output" in refused.stderr


def test_crops_are_level_and_none_outlives_its_face(run, trip, tmp_path, astronaut):
    astronaut.rotate(30, center=(225, 120)).save(tmp_path / "tilted.jpg")
    run("analyze", "tilted.jpg", "--crops", "level")
    ((crop,),) = [result.faces for result in mien.Analyzer().analyze_many(tmp_path / "level")]
    assert abs(crop.landmarks[36][1] - crop.landmarks[45][1]) < 4
    run("analyze", "trip/day", "--crops", "crops")
    assert len(pictures(tmp_path / "crops")) == 2
    run("analyze", "trip/day", "--crops", "crops", "--min-face", "90", "--overwrite")
    assert len(pictures(tmp_path / "crops")) == 1


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    command = [sys.executable, "-m", "mien", "analyze", *[ASTRONAUT] * 200]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"{")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_crops_keep_their_numbers_and_go_with_an_unreadable_source(run, trip, tmp_path):
    call, crops = ["analyze", "trip/day", "--crops", "crops", "--overwrite"], tmp_path / "crops"
    run(*call)
    second = pictures(crops)[1]
    content = (crops / second).read_bytes()
    run(*call, "--where", "x1 > 512")
    assert pictures(crops) == [second]
    assert (crops / second).read_bytes() == content
    assert "--overwrite" in run(*call[:-1], status=2).stderr
    (trip / "day" / "ana.jpg").write_bytes(b"")
    run(*call, status=1)
    assert pictures(crops) == []


def test_a_later_run_passes_over_drawings_and_crops_but_no_photo_beside_them(run, trip):
    first = run("analyze", "trip", "--draw", "trip/day", "--crops", "trip/crops")
    later = run("analyze", "trip")
    assert later.lines == first.lines
    assert "4 earlier output" in later.stderr
    assert "1 folder of earlier output" in later.stderr
    analyzer = mien.Analyzer(answers=["box"])
    assert [len(list(analyzer.analyze_many(path))) for path in (trip, trip / "crops")] == [4, 4]
    assert len(run("analyze", "trip/crops", "--draw", "trip/crops").lines) == 4
    shutil.copy(ASTRONAUT, trip / "crops" / "mine.jpg")
    run("analyze", "trip/day", "--crops", "trip/crops", "--overwrite")
    assert len(list(analyzer.analyze_many(trip))) == 5
