import shutil
import signal
import subprocess
import sys
import time

import pytest
from PIL import Image

import mien
from helpers import ASTRONAUT, read_csv
from mien.datasets import read_dataset
from mien.methods import Head, SmallVGG, hold_out
from mien.methods.train import train
from mien.models.card import picture_hash


def rows_of(masks):
    return [
        (path, int(path.parent.name == "mask"))
        for path in sorted(masks.glob("*/*/*.jpg"), key=lambda path: path.name)
    ]


def write_csv(path, header, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [[header], *rows]))
    return path


def test_from_folders_to_answers(run, masks, tmp_path, astronaut):
    shutil.copytree(masks / "photos", tmp_path / "photos")
    Image.new("RGB", (200, 200), "white").save(tmp_path / "photos/mask/wall.jpg")
    pair = Image.new("RGB", (1024, 512))
    pair.paste(astronaut, (0, 0))
    pair.paste(astronaut, (512, 0))
    pair.save(tmp_path / "photos/no_mask/twins.jpg")
    done = run("train", "photos", "-o", "mask.onnx")
    (audit,) = done.lines
    assert audit["basis"] == "cross-validated in 5 folds"
    assert audit["labels"]["class"]["figures"]["accuracy"]["value"] > 0.95
    for words in (
        "wall.jpg: no face",
        "twins.jpg: no clearly main face",
        "majority baseline 5",
        "non-commercial",
    ):
        assert words in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mask.onnx", "photos"]

    run(
        "analyze",
        masks / "others",
        "--model",
        "mask.onnx",
        "--where",
        "mask > 0.5",
        "-o",
        "out.csv",
    )
    rows = read_csv(tmp_path / "out.csv")
    assert len(rows) >= 18
    assert all("/mask/" in row["source"] and float(row["mask.no_mask"]) < 0.5 for row in rows)

    (mixed,) = run("evaluate", masks / "others", "--model", "mask.onnx").lines
    assert mixed["labels"]["class"]["figures"]["accuracy"]["value"] > 0.94
    assert "used in training" in run("evaluate", "photos", "--model", "mask.onnx", status=2).stderr
    assert "--overwrite" in run("train", "photos", "-o", "mask.onnx", status=2).stderr


def test_head_needs_no_pytorch(run, masks, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    run("train", masks / "others", "-o", "m.onnx", "--set", "network=face", "--set", "penalty=10")
    refused = run("train", masks / "others", "-o", "f.onnx", "--method", "finetune", status=2)
    assert 'pip install ".[train]"' in refused.stderr


def test_a_split_column_is_honoured_and_copies_do_not_cross_it(masks, tmp_path):
    rows = [(*row, "test" if index >= 90 else "train") for index, row in enumerate(rows_of(masks))]
    Image.open(rows[100][0]).resize((150, 184)).save(tmp_path / "copy.jpg")
    labels = write_csv(tmp_path / "l.csv", "path,mask,split", [*rows, ("copy.jpg", 0, "train")])
    card, audit = train(labels, tmp_path / "m.onnx")
    assert audit.left_out_counts["a copy of a held-out picture"] == 1
    assert 28 <= audit.evaluated <= 30
    assert not card.picture_hashes() & {picture_hash(path) for path, *_ in rows[90:]}
    assert [(head.name, head.kind) for head in card.heads] == [("mask", "yes_no")]


def test_a_split_column_does_not_part_an_identity(masks, tmp_path):
    rows = [
        (*row, "test" if index >= 30 else "train", index % 36)
        for index, row in enumerate(rows_of(masks)[:40])
    ]
    header, quick = "path,mask,split,identity", Head("face", "last", 10)
    card, audit = train(write_csv(tmp_path / "l.csv", header, rows), tmp_path / "m.onnx", quick)
    assert audit.left_out_counts["shows a held-out person"] == 4
    assert not card.picture_hashes() & {picture_hash(path) for path, *_ in rows[:4]}
    write_csv(tmp_path / "l.csv", header, [(*row[:3], "ana") for row in rows[20:]])
    with pytest.raises(mien.DatasetError, match=r"nothing is left .* held-out person"):
        train(tmp_path / "l.csv", tmp_path / "m.onnx", quick)


def test_a_picture_in_two_classes_is_left_out_and_named(masks, tmp_path):
    shutil.copytree(masks / "others", tmp_path / "sorted")
    original = min((tmp_path / "sorted" / "mask").iterdir())
    copy = shutil.copy(original, tmp_path / "sorted" / "no_mask" / "copy.jpg")
    card, audit = train(tmp_path / "sorted", tmp_path / "m.onnx", Head("face", "last", 10))
    assert f"{copy}: a copy has another label: {original}" in map(str, audit.left_out)
    assert picture_hash(original) not in card.picture_hashes()


@pytest.mark.parametrize("link", ["copies", "identity"])
def test_chance_labels_cannot_be_flattered_by_repeats(masks, tmp_path, link):
    rows = []
    for person, (path, _) in enumerate(rows_of(masks)[::2]):
        for shot in range(3):
            image = Image.open(path).rotate(5 * shot * (link == "identity"))
            image.save(tmp_path / f"{person}-{shot}.jpg", quality=95 - 10 * shot)
            rows.append((f"{person}-{shot}.jpg", person % 2, person if link == "identity" else ""))
    _, audit = train(write_csv(tmp_path / "l.csv", "path,coin,identity", rows), tmp_path / "m.onnx")
    assert audit.labels["coin"].figures["accuracy"].value < 0.75


def test_a_large_set_is_parted_three_ways(masks, tmp_path, monkeypatch):
    monkeypatch.setattr(hold_out, "_LEAST_TO_HOLD_OUT", 50)
    card, audit = train(read_dataset(masks / "photos"), tmp_path / "m.onnx")
    assert audit.basis.startswith("held out")
    assert len(card.picture_hashes()) + audit.evaluated + len(audit.left_out) == 80


def test_a_network_is_fitted_once_and_yet_every_label_is_checked(
    masks, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(hold_out, "_LEAST_TO_FIT_ONCE", 50)
    caplog.set_level("INFO", "mien")
    rows = rows_of(masks)
    planted = {str(path) for path, _ in rows[5::23]}
    rows = [(path, mask ^ (str(path) in planted)) for path, mask in rows]
    labels, network = (
        write_csv(tmp_path / "l.csv", "path,mask", rows),
        SmallVGG(1, size=8, min_steps=0),
    )
    card, audit = train(labels, tmp_path / "m.onnx", network)
    assert caplog.text.count("step 60:") == 1
    fitted = len(card.picture_hashes()) - audit.evaluated
    assert audit.basis == f"held out from {fitted} to fit"
    assert fitted == pytest.approx(4 * audit.evaluated, abs=4)
    assert planted <= {mistake.source for mistake in audit.mistakes[:10]}

    _, audit = train(labels, tmp_path / "m.onnx", network, cross_validate=True)
    assert caplog.text.count("step 60:") == 1 + 6
    assert audit.evaluated == len(card.picture_hashes())


def test_a_known_set_passes_on_its_terms(run, sample):
    done = run("train", sample / "celeba", "-o", "m.onnx", "--labels", "Eyeglasses, smiling")
    assert "CelebA: non-commercial research" in done.stderr
    assert list(
        run("analyze", ASTRONAUT, "--model", "m.onnx").lines[0]["faces"][0]["custom"]["m"]
    ) == ["eyeglasses", "smiling"]
    assert (
        "never learnt"
        in run(
            "train", sample / "utkface", "-o", "u.onnx", "--labels", "ethnic_group", status=2
        ).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "magic"], "choose head, finetune, rcodean"),
        (["--set", "depth=3"], "no setting 'depth'"),
        (["--set", "penalty=lots"], "penalty takes a value like"),
        (["--set", "network=nose"], "auto, portrait or face"),
        (["--labels", "hat"], "labels are class"),
        (["--report", "r.txt"], "ends in .html"),
    ],
)
def test_a_wrong_call(run, masks, arguments, message):
    assert message in run("train", masks / "photos", "-o", "m.onnx", *arguments, status=2).stderr


def test_a_killed_finetune_resumes_to_the_same_model(run, masks, tmp_path):
    rows = [(*row, "test" if index >= 90 else "train") for index, row in enumerate(rows_of(masks))]
    write_csv(tmp_path / "l.csv", "path,mask,split", rows)
    call = ["train", "l.csv", "--method", "finetune", "--set", "batch_size=16", "-o"]
    run(*call, "unbroken.onnx")
    with subprocess.Popen([sys.executable, "-m", "mien", *call, "m.onnx"], cwd=tmp_path) as process:
        while process.poll() is None and not list(
            tmp_path.glob("m.onnx.checkpoints/*.safetensors")
        ):
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert "holds a stopped run" in run(*call, "m.onnx", status=2).stderr
    assert "have changed" in run(*call, "m.onnx", "--resume", "--seed", "1", status=2).stderr
    assert "step 4:" not in run(*call, "m.onnx", "--resume").stderr
    assert (tmp_path / "m.onnx").read_bytes() == (tmp_path / "unbroken.onnx").read_bytes()
    assert not (tmp_path / "m.onnx.checkpoints").exists()
