import json
import shutil

import numpy as np
import onnx
import pytest

import mien
from helpers import ASTRONAUT, FIRST_FORMAT, ROOT, paint_mask
from mien.methods import Head
from mien.models.model import WEIGHTS, Model


def with_card(path, change):
    model = onnx.load(FIRST_FORMAT)
    card = json.loads(model.metadata_props[0].value)
    model.metadata_props[0].value = json.dumps(card | change)
    onnx.save(model, path)


def test_a_file_of_the_first_format_opens_whole(astronaut, face):
    analyzer = mien.Analyzer(models=[FIRST_FORMAT])
    bare, masked = (
        analyzer.analyze(image).faces[0] for image in (astronaut, paint_mask(astronaut, face, 99))
    )
    assert bare.custom["format_1"]["no_mask"] > 0.8
    assert masked.custom["format_1"]["mask"] > 0.8
    model = Model(FIRST_FORMAT)
    assert model.card.terms == ("Mien's weights: non-commercial research only",)
    pixels = np.asarray(astronaut.crop((177, 60, 177 + model.crop.width, 60 + model.crop.height)))
    assert model.calibrate(model.run(pixels[None]))["class"][0] == pytest.approx(
        [-0.601, 0.601], abs=0.01
    )


def test_a_file_of_the_first_format_answers_on_todays_crops_as_it_did(sample):
    by_its_own_version = [
        0.93, 0.85, 0.95, 0.93, 0.99, 0.93, 0.91, 0.08, 0.84, 0.17, 0.43, 0.26,
        0.86, 0.90, 0.88, 0.96, 0.94, 0.98, 0.84, 0.73, 0.10, 0.95, 0.90, 0.92,
        0.84, 0.17, 0.64, 0.53, 0.94, 0.91, 0.96, 0.18, 0.98, 0.97, 0.40, 0.50,
    ]  # fmt: skip
    paths = sorted((sample / "celeba" / "img_align_celeba").iterdir())[:36]
    results = mien.Analyzer(cropped=True, models=FIRST_FORMAT).analyze_many(paths)
    today = [result.faces[0].custom["format_1"]["mask"] for result in results]
    assert np.corrcoef(today, by_its_own_version)[0, 1] > 0.9
    assert abs(np.subtract(today, by_its_own_version)).mean() < 0.05


def test_a_head_outlives_new_shipped_weights(run, astronaut, face, tmp_path, monkeypatch):
    pictures = [paint_mask(astronaut, face, n) if n % 2 else astronaut.rotate(n) for n in range(12)]
    Head(network="portrait", penalty=1000).fit(pictures, ["bare", "mask"] * 6).save(
        tmp_path / "m.onnx"
    )
    analyzer = mien.Analyzer(models=[tmp_path / "m.onnx"])
    # While the hashes match, the file's own network does not run.
    monkeypatch.setattr(analyzer.custom[0].model, "run", None)
    before = analyzer.analyze(ASTRONAUT).faces[0]

    shutil.copytree(ROOT / "src" / "mien", tmp_path / "mien")
    newer = onnx.load(WEIGHTS / "portrait.onnx")
    weight = max(newer.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weight.raw_data = bytes(len(weight.raw_data))
    onnx.save(newer, tmp_path / "mien" / "models" / "weights" / "portrait.onnx")
    (after,) = run("analyze", ASTRONAUT, "--model", "m.onnx").lines[0]["faces"]
    assert after["attributes"] != before.attributes
    assert after["custom"]["m"] == pytest.approx(before.custom["m"], abs=1e-3)


def test_bad_model_files_are_refused_with_the_cause(tmp_path):
    content = FIRST_FORMAT.read_bytes()
    middle = len(content) // 3
    (tmp_path / "cut.onnx").write_bytes(content[:middle])
    (tmp_path / "empty.onnx").touch()
    (tmp_path / "flipped.onnx").write_bytes(content[:middle] + b"\1\2" + content[middle + 2 :])
    with_card(tmp_path / "newer.onnx", {"format": 2, "novelty": 1})
    foreign = onnx.load(FIRST_FORMAT)
    del foreign.metadata_props[:]
    onnx.save(foreign, tmp_path / "foreign.onnx")
    shutil.copy(WEIGHTS / "detector.onnx", tmp_path)
    causes = {
        "absent": "No such file",
        "cut": "damaged",
        "empty": "damaged",
        "flipped": "checksum",
        "newer": "format 2.*upgrade Mien",
        "foreign": "not one of Mien's",
        "detector": "shipped networks",
    }
    for name, cause in causes.items():
        with pytest.raises(mien.ModelError, match=cause):
            mien.Analyzer(models=[tmp_path / f"{name}.onnx"])


@pytest.mark.parametrize(
    "location", ["weights.bin", "{folder}/weights.bin", "../..{folder}/weights.bin"]
)
def test_weights_outside_the_file_are_refused(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(FIRST_FORMAT)
    weight = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    (tmp_path / "weights.bin").write_bytes(weight.raw_data)
    onnx.external_data_helper.set_external_data(weight, location.format(folder=tmp_path))
    weight.ClearField("raw_data")
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(mien.ModelError, match="keeps weights in other files"):
        Model("m.onnx")


def test_two_models_cannot_share_a_name():
    with pytest.raises(mien.UsageError, match="two models are named"):
        mien.Analyzer(models=[FIRST_FORMAT, FIRST_FORMAT])


@pytest.mark.parametrize("name", ["detector", "face", "portrait", "eye"])
def test_shipped_networks_are_whole_and_state_their_terms(name):
    model = Model(WEIGHTS / f"{name}.onnx")
    model.verify()
    assert "non-commercial" in model.card.terms[0]
    assert len(model.card.picture_hashes()) > 2000 or name == "eye"
    assert b"site-packages" not in model.content
