import io
import pickle
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import mien
from helpers import ASTRONAUT, FIRST_FORMAT, ROOT, overlap
from mien.models.model import Model


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)
    assert len(examples) >= 5
    exec("\n".join(examples), {})
    assert "examples/astronaut.jpg" in capsys.readouterr().out
    assert Image.open("face.jpg").size == (256, 256)


def test_every_set_of_probabilities_behaves_alike(face):
    for probabilities in (face.attributes, face.expression, face.sex):
        label = probabilities.likeliest
        assert getattr(probabilities, label) == probabilities[label] == max(probabilities.values())
        assert label in dir(probabilities)
        assert pickle.loads(pickle.dumps(probabilities)).likeliest == label
        with pytest.raises(AttributeError, match=label):
            _ = probabilities.happy
        with pytest.raises(AttributeError):
            setattr(probabilities, label, 0)


def test_a_result_shows_in_a_few_lines_and_names_stay_text(face):
    result = mien.Result("<b>\n.jpg", 512, 512, faces=(face,) * 30)
    assert len(repr(result).splitlines()) == 6
    assert len(repr(face)) < 200
    assert "30 faces" in repr(result)
    assert "happiness" in repr(face)
    assert "&lt;b&gt;" in result._repr_html_()
    assert result._repr_html_().count("happiness") == 20
    assert (
        repr(mien.Result("a.jpg", error="the file is empty")) == "<Result a.jpg: the file is empty>"
    )
    assert {"analyze", "Analyzer", "to_pandas", "Face"} <= set(dir(mien))


def test_drawing_and_cropping_give_the_commands_pictures(run, tmp_path, astronaut):
    run("analyze", ASTRONAUT, "--draw", "out", "--crops", "out")
    result, untouched = mien.analyze(ASTRONAUT), astronaut.copy()
    made = {"drawn": result.draw(astronaut), "face1": result.faces[0].crop(astronaut)}
    for ending, image in made.items():
        image.save(file := io.BytesIO(), "JPEG", quality=92, comment=b"")
        assert file.getvalue() == next(tmp_path.glob(f"out/*.{ending}.jpg")).read_bytes()
    assert astronaut == untouched
    small = astronaut.reduce(2)
    changed = np.argwhere((np.asarray(result.draw(small)) != np.asarray(small)).any(axis=2))
    assert changed[:, 0].min() == pytest.approx(result.faces[0].box[1] / 2, abs=2)


@pytest.mark.parametrize("kind", ["plain", "alpha", "deep"])
def test_opencvs_arrays(astronaut, kind):
    rgb = np.asarray(astronaut.convert("RGBA" if kind == "alpha" else "RGB"))
    rgb = rgb * np.uint16(257) if kind == "deep" else rgb
    bgr = rgb[..., [2, 1, 0, 3][: rgb.shape[2]]]
    analyzer, expected = mien.Analyzer(channels="bgr"), mien.analyze(rgb)
    for result in (analyzer.analyze(bgr), *analyzer.analyze_many([bgr])):
        assert result == expected
        assert result.draw(bgr) == expected.draw(rgb)
        assert result.faces[0].crop(bgr) == expected.faces[0].crop(rgb)
    assert analyzer.analyze(astronaut) == mien.analyze(astronaut)


@pytest.mark.parametrize("kind", ["array", "image", "file"])
def test_a_generator_may_reuse_what_it_gave(astronaut, kind):
    photos = [astronaut.rotate(degrees) for degrees in range(0, 12, 2)]

    def reusing():
        array, image = np.array(astronaut), astronaut.copy()
        for photo in photos:
            array[:] = photo
            image.paste(photo)
            with io.BytesIO() as file:
                photo.save(file, "BMP")
                yield {"array": array, "image": image, "file": file}[kind]

    analyzer = mien.Analyzer(threads=2, answers=["box"])
    assert list(analyzer.analyze_many(reusing())) == list(map(analyzer.analyze, photos))


def test_an_open_file_is_one_source(face):
    with open(ASTRONAUT, "rb") as file:
        assert [result.faces for result in mien.Analyzer().analyze_many(file)] == [(face,)]


def test_an_analyzer_pickles_by_its_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(FIRST_FORMAT.parent)
    analyzer = mien.Analyzer(models="format_1.onnx", answers=["age"], min_face=33, max_pixels=10**6)
    stored = pickle.dumps(analyzer)
    monkeypatch.chdir(tmp_path)
    copy = pickle.loads(stored)
    assert len(stored) < 1000
    assert (copy.settings.min_face, copy.max_pixels) == (33, 10**6)
    assert copy.analyze(ASTRONAUT) == pickle.loads(pickle.dumps(analyzer.analyze(ASTRONAUT)))


@pytest.mark.parametrize(
    ("answer", "networks"),
    [
        ("box", {"detector"}),
        ("landmarks", {"detector", "face"}),
        ("sex", {"detector", "face", "portrait"}),
    ],
)
def test_what_is_left_out_is_not_computed(monkeypatch, astronaut, answer, networks):
    # The head alone, since the face network would also check any doubtful shape around it.
    head = astronaut.crop((144, 0, 304, 192))
    (face,) = mien.analyze(head).faces
    ran, run = set(), Model.run
    monkeypatch.setattr(Model, "run", lambda self, x: ran.add(self.path.stem) or run(self, x))
    (partial,) = mien.analyze(head, answers=[answer]).faces
    assert ran == networks
    assert partial.to_dict() == {name: face.to_dict()[name] for name in ("box", "score", answer)}
    assert partial.age is None


def test_a_users_model_answers_the_same_beside_boxes_alone():
    full, bare = (
        mien.analyze(ASTRONAUT, models=FIRST_FORMAT, answers=answers).faces[0].custom["format_1"]
        for answers in (None, ["box"])
    )
    assert bare == pytest.approx(full, abs=0.01)


def test_a_crop_without_landmarks_is_centred_by_the_box(astronaut, face):
    crops = (one.crop(astronaut) for one in (face, replace(face, landmarks=None)))
    assert overlap(*(mien.analyze(crop).faces[0].box for crop in crops)) > 0.75


def test_the_pixel_limit_and_wrong_names(run):
    with pytest.raises(mien.PictureError, match="over the limit"):
        mien.analyze(ASTRONAUT, max_pixels=1000)
    assert "over the limit" in run("analyze", ASTRONAUT, "--max-pixels", 1000, status=1).stderr
    for wrong in ({"answers": ["emotion"]}, {"channels": "BGR24"}, {"max_pixels": 0}):
        with pytest.raises(mien.UsageError):
            mien.Analyzer(**wrong)
