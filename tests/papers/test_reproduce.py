"""`mien reproduce` on the sample data: the two attribute papers, and what all experiments share."""

import pytest

import mien
from helpers import ASTRONAUT, read_csv
from mien.papers.experiment import Experiment
from mien.papers.rcodean import paper


def reproduce(run, sample, name, *options, **expected):
    return run("reproduce", name, "--data", sample, "-o", "out", *options, **expected)


def test_rcodean(run, sample, tmp_path):
    assert "Skipped: lfw" in reproduce(run, sample, "rcodean", "--quick").stderr
    out = tmp_path / "out"
    ablations = {row["variant"]: row for row in read_csv(out / "ablations.csv")}
    assert set(ablations) == {*paper.ABLATIONS, "raw pixels, with no autoencoder"}
    assert all(65 < float(row["ours"][:-1]) < 90 for row in ablations.values())
    assert len({row["ours"] for row in ablations.values()}) > 6
    attributes = read_csv(out / "the-40-attributes.csv")
    assert [row["attribute"] for row in attributes] == list(mien.ATTRIBUTES)
    assert (attributes[20]["attribute"], attributes[20]["paper"]) == ("male", "95.87%")
    page = (out / "index.html").read_text()
    assert page.count("<img") == len(list(out.glob("*.png"))) == 4
    widths = {row["l"]: row for row in read_csv(out / "width.csv")}
    assert list(widths) == ["512", "the input's size"]
    best = max(widths, key=lambda name: float(widths[name]["held-out accuracy"][:-1]))
    assert read_csv(out / "mean-accuracy.csv")[0]["CelebA"] == widths[best]["test accuracy"]
    kept = out / "work" / f"celeba-width-{best if best == '512' else 0}.onnx"
    assert (out / "rcodean-celeba.onnx").read_bytes() == kept.read_bytes()
    (face,) = mien.analyze(ASTRONAUT, models=out / "rcodean-celeba.onnx").faces
    assert list(face.custom["rcodean-celeba"]) == list(mien.ATTRIBUTES)

    (out / "index.html").unlink()
    (out / "work" / "celeba-no-shortcuts.json").unlink()
    resumed = reproduce(run, sample, "rcodean", "--quick").stderr
    assert resumed.count("working out") == 1
    assert (out / "index.html").read_text() == page


def test_squeezenet(run, sample, tmp_path):
    assert "Skipped: affectnet" in reproduce(run, sample, "squeezenet", "--quick").stderr
    rows = {row["model"]: row for row in read_csv(tmp_path / "out" / "expression-on-fer.csv")}
    assert list(rows) == ["plain SqueezeNet", "AlexNet", "enhanced, 5 x 5", "enhanced, 7 x 7"]
    _, _, five, seven = (float(row["million parameters"]) for row in rows.values())
    assert five < seven
    assert "paper" not in rows["AlexNet"]
    assert read_csv(tmp_path / "out" / "celeba.csv")[0]["paper"] == "90.47%"
    assert "finished already" in reproduce(run, sample, "squeezenet", "--quick").stderr
    assert "quick True" in reproduce(run, sample, "squeezenet", status=2).stderr


def test_an_experiment_never_replaces_other_files(tmp_path):
    out = tmp_path / "out"
    (out / "work").mkdir(parents=True)
    with pytest.raises(mien.UsageError, match="in the way"):
        Experiment("sex", tmp_path, out).open(overwrite=True)
    (out / "work").rename(out / "mine")
    with pytest.raises(mien.UsageError, match="holds other files"):
        Experiment("sex", tmp_path, out).open(overwrite=False)
    experiment = Experiment("sex", tmp_path, out)
    for value, overwrite, expected in [(1, True, 1), (2, False, 1), (3, True, 3)]:
        experiment.open(overwrite)
        assert experiment.result("a", lambda value=value: {"value": value}) == {"value": expected}
    assert (out / "mine").exists()


def test_a_missing_set_is_named(run, tmp_path):
    (tmp_path / "data").mkdir()
    assert "no folder celeba" in reproduce(run, "data", "squeezenet", status=2).stderr
