import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy.io import savemat

import mien
from helpers import ASTRONAUT, FIRST_FORMAT
from mien.datasets import read_dataset
from mien.evaluation.audit import MEAN
from mien.evaluation.evaluate import evaluate
from mien.methods.train import train

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def labels(tmp_path, astronaut):
    """Six smiling faces, of which the two in site b are labelled wrongly, and a wall."""
    rows = ["path,Smiling,eyeglasses,expression,site,notes", f"wall.jpg,1,FALSE,happy,{HOSTILE},x"]
    Image.new("RGB", (99, 99)).save(tmp_path / "wall.jpg")
    for index in range(6):
        astronaut.rotate(index).save(tmp_path / f"{HOSTILE}{index}.jpg")
        rows.append(
            f"{HOSTILE}{index}.jpg,{int(index < 4)},FALSE,happy,{'a' if index < 4 else HOSTILE},x"
        )
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    return tmp_path / "labels.csv"


def test_figures_groups_and_misses(run, labels):
    (audit,) = run("evaluate", "labels.csv", "--by", "Site", "--json").lines
    accuracy = {
        name: scores["figures"]["accuracy"]["value"] for name, scores in audit["labels"].items()
    }
    assert accuracy == pytest.approx(
        {"smiling": 4 / 6, "eyeglasses": 1, "expression": 1, MEAN: 5 / 6}, abs=1e-4
    )
    assert audit["left_out_counts"] == {"no face": 1}
    assert audit["by"]["site"]["groups"][HOSTILE]["smiling"]["figures"]["accuracy"]["value"] == 0
    # Two wrong faces against four right ones would happen by chance once in 15 times.
    assert audit["by"]["site"]["worst"]["smiling"] is None
    assert audit["by"]["site"]["missed"] == {HOSTILE: 1}
    assert sorted(mistake["source"][-5:] for mistake in audit["mistakes"]) == ["4.jpg", "5.jpg"]
    assert "site, notes" in audit["notes"][0]


def test_a_column_of_genders(labels):
    labels.write_text(labels.read_text().replace("eyeglasses", "gender").replace("FALSE", "F"))
    assert evaluate(labels).labels["gender"].figures["accuracy"].value == 1


def test_two_columns_cross(labels):
    (crossed,) = evaluate(labels, by=["Site + smiling"]).by.values()
    assert {name: scores["smiling"].count for name, scores in crossed.groups.items() if scores} == {
        "a, yes": 4, f"{HOSTILE}, no": 2
    }  # fmt: skip
    assert crossed.missed == {f"{HOSTILE}, yes": 1}


def test_aflw2000_counts_a_missed_face_against_its_group(tmp_path, astronaut, face):
    pictures = {5: astronaut, -10: Image.new("RGB", astronaut.size), 80: Image.new("RGB", (9, 9))}
    for number, (yaw, picture) in enumerate(pictures.items()):
        picture.save(tmp_path / f"image0000{number}.jpg")
        marks = {"Pose_Para": np.radians([0, yaw, 0]), "pt3d_68": np.transpose(face.landmarks)}
        savemat(tmp_path / f"image0000{number}.mat", marks)
    audit = evaluate(tmp_path, by=["yaw"])
    assert audit.evaluated == 1
    assert {
        name: scores["landmarks"].figures["within_8_percent"].value
        for name, scores in audit.by["yaw"].groups.items()
    } == {"0-30": 0.5, "60+": 0}
    assert audit.labels["landmarks"].figures["nme_inner"].value < 0.02
    pose = audit.labels["pose"]
    assert pose.count == 1
    (saved,) = mien.analyze(tmp_path / "image00000.jpg").faces
    assert pose.figures["yaw_error"].value == pytest.approx(abs(saved.pose.yaw - 5), abs=0.1)


def test_an_unreadable_picture_is_counted_and_sets_the_status(run, labels):
    (labels.parent / "wall.jpg").unlink()
    assert run("evaluate", "labels.csv", status=1).lines[0]["left_out_counts"] == {"unreadable": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": ["city"]}, "no column 'city'"),
        ({"split": "test"}, "no split 'test'"),
        ({"model": FIRST_FORMAT}, "no label of labels.csv"),
    ],
)
def test_a_wrong_call(labels, options, message):
    with pytest.raises(mien.MienError, match=message):
        evaluate(labels, **options)


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("smiling", "0 1 2", "'smiling' has '2' in row 4, and should be yes or no"),
        ("mood", "happy sad hapy", "'mood' has 'hapy' in row 4, and should be neutral, "),
        ("age", "young old old", "'age' has 'young' in row 2, and should be years"),
    ],
)
def test_a_value_that_the_model_cannot_give_is_named(tmp_path, header, cells, message):
    rows = (f"{number}.jpg,{cell}\n" for number, cell in enumerate(cells.split()))
    (tmp_path / "l.csv").write_text(f"path,{header}\n{''.join(rows)}")
    with pytest.raises(mien.DatasetError, match=message):
        evaluate(tmp_path / "l.csv")


def test_folders_and_yes_no_columns_meet(tmp_path):
    (tmp_path / "sorted" / "not smiling").mkdir(parents=True)
    (tmp_path / "sorted" / "Smiling").mkdir()
    shutil.copy(ASTRONAUT, tmp_path / "sorted" / "Smiling")
    shutil.copy(ASTRONAUT, tmp_path / "sorted" / "not smiling")
    assert evaluate(tmp_path / "sorted").labels["class"].confusion == {
        "no": {"no": 0, "yes": 1}, "yes": {"no": 0, "yes": 1}
    }  # fmt: skip
    (tmp_path / "l.csv").write_text(f"path,mask\n{ASTRONAUT},no")
    assert evaluate(tmp_path / "l.csv", FIRST_FORMAT).labels["mask"].figures["accuracy"].value == 1


def test_renamed_training_pictures_are_left_out(masks, tmp_path):
    _, training = train(masks / "others", tmp_path / "m.onnx")
    shutil.copytree(masks / "photos", tmp_path / "all")
    for path in (masks / "others").glob("*/*"):
        shutil.copy(path, tmp_path / "all" / path.parent.name / f"renamed {path.name}")
    audit = evaluate(tmp_path / "all", tmp_path / "m.onnx")
    assert audit.left_out_counts["used in training"] == training.evaluated >= 38


@pytest.mark.parametrize(
    ("name", "words"), [("ucla_faces", "cut from CelebA"), ("ferplus", "calibrated")]
)
def test_data_that_flatters_is_named(sample, name, words):
    dataset = read_dataset(sample / name)
    assert words in " ".join(evaluate(dataset.take(slice(-3, None))).notes)


def test_the_report_in_a_browser(run, labels, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    run("evaluate", "labels.csv", "--by", "site", "--report", "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert HOSTILE in page.locator("th[scope=row]").all_inner_texts()
        assert "66.7%" in page.inner_text("table")
        assert page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth)") == [160, 160]
        assert page.locator("svg").count() == 3
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert requests == [page.url]
