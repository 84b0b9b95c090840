"""One contract for every method, and the splits that they share."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import mien
from helpers import ASTRONAUT, encoded, paint_mask
from mien.datasets import Label
from mien.media.picture import Picture
from mien.methods import METHODS, method_named
from mien.methods.splits import copies, fingerprint, folds, linked_groups
from mien.methods.targets import heads_for, log_loss

QUICK = {
    "finetune": {"batch_size": 12},
    "rcodean": {"width": 32, "batch_size": 12, "learning_rate": 0.003},
    "squeezenet": {
        "width": 0.5,
        # On fewer pixels, whether it knows a mask of a new colour depends on the seed.
        "size": 48,
        "batch_size": 16,
        "epochs": 50,
        "learning_rate": 5e-4,
    },
    "small-vgg": {"size": 16, "min_steps": 0},
}


@pytest.fixture(scope="module")
def pictures(astronaut, face):
    """Forty views of the astronaut, of which every second wears a mask."""
    return [
        (paint_mask(astronaut, face, index) if index % 2 else astronaut)
        .rotate(index - 20, Image.BILINEAR, center=(225, 120))
        .crop((100, 0, 350, 260))
        .resize((160 + 2 * index, 166 + 2 * index))
        for index in range(40)
    ]


@pytest.mark.parametrize("name", METHODS)
def test_the_contract(name, pictures, tmp_path):
    method = method_named(name)(**QUICK.get(name, {}))
    with pytest.raises(NotFittedError):
        method.predict(pictures[:1])
    faces, classes = method.prepare(pictures), np.array(["bare", "mask"] * 20)
    assert method.fit(faces[:24], classes[:24]) is method
    probabilities = method.predict_proba(pictures[32:])
    assert probabilities.shape == (8, 2)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert method.predict(faces[32:]).tolist() == classes[32:].tolist()

    again = clone(method).fit(faces[:24], classes[:24])
    np.testing.assert_array_equal(again.predict_proba(faces[32:]), probabilities)

    method.calibrate(faces[24:32], classes[24:32]).save(tmp_path / "m.onnx")
    results = mien.Analyzer(models=[tmp_path / "m.onnx"]).analyze_many(pictures[32:])
    exported = [list(result.faces[0].custom["m"].values()) for result in results]
    assert np.array(exported) == pytest.approx(method.predict_proba(faces[32:]), abs=0.01)
    assert 0.5 < np.max(exported) < 0.99


@pytest.mark.parametrize("name", METHODS)
def test_several_labels_with_unknowns(name, pictures):
    masked = np.arange(40) % 2.0
    labels = {
        "mask": Label("yes_no", np.where(np.arange(40) % 5, masked, np.nan)),
        "mouth": Label("classes", np.c_[masked, 1 - masked], ("hidden", "seen")),
    }
    predicted = (
        method_named(name)(**QUICK.get(name, {})).fit(pictures, labels).predict(pictures[::5])
    )
    assert predicted["mask"].tolist() == [False, True] * 4
    assert predicted["mouth"].tolist() == ["seen", "hidden"] * 4


def test_a_picture_with_no_face_is_never_learnt_in_silence(pictures):
    with pytest.raises(mien.DatasetError, match="picture 1: no face"):
        method_named("head")().fit([pictures[0], Image.new("RGB", (99, 99))], ["a", "b"])


def test_prepared_faces_follow_a_change_of_crop_or_method(pictures):
    method = method_named("pixel-boost")()
    faces = method.prepare(pictures[:2])
    assert method.prepare(faces)[0] is faces[0]
    for other in (method.set_params(span=2.0), method_named("small-vgg")()):
        again, fresh = (other.prepare(inputs)[1].values for inputs in (faces, pictures[:2]))
        np.testing.assert_array_equal(again, fresh)
        assert not np.array_equal(again, faces[1].values)


def test_one_picture_needs_no_list(pictures):
    method = method_named("head")("face", "last", 10).fit(pictures[:8], ["bare", "mask"] * 4)
    for picture in (str(ASTRONAUT), ASTRONAUT.read_bytes(), pictures[0], np.asarray(pictures[0])):
        assert method.predict(picture).tolist() == ["bare"]


@pytest.mark.parametrize("y", [[0, np.nan, 1], ["a", np.nan, "b"], ["a", None, "b"]])
def test_a_missing_value_is_no_class(pictures, y):
    with pytest.raises(mien.DatasetError, match=r"y\[1\] is"):
        method_named("head")().fit(pictures[:3], y)


def test_the_loss_has_the_gradient_that_it_claims():
    targets = np.array([[1, 0.2, 0.8], [np.nan, 1, 0], [0, np.nan, np.nan]])
    heads = heads_for(
        {"a": Label("yes_no", targets[:, 0]), "b": Label("classes", targets[:, 1:], ("x", "y"))}
    )
    logits, step = np.random.default_rng(0).normal(size=(2, 3, 3))
    loss, gradient = log_loss(heads, logits, targets)
    slope = (log_loss(heads, logits + 1e-6 * step, targets)[0] - loss) / 1e-6
    assert slope == pytest.approx((gradient * step).sum(), abs=1e-4)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 30)), min_size=1, max_size=80),
    st.integers(0, 9),
)
def test_folds_never_part_a_group(rows, seed):
    answers, groups = np.array(rows).T
    chosen = folds({"a": Label("yes_no", answers.astype(float))}, groups, 5, seed)
    assert len(set(zip(groups, chosen, strict=True))) == len(set(groups))


def test_folds_are_stratified_and_follow_the_seed():
    labels = {"a": Label("yes_no", (np.arange(100) < 10).astype(float))}
    first, same, other = (folds(labels, np.arange(100), 5, seed) for seed in (0, 0, 1))
    assert np.bincount(first[:10]).tolist() == [2] * 5
    assert np.bincount(first).tolist() == [20] * 5
    assert first.tolist() == same.tolist() != other.tolist()


def test_copies_are_found_after_resizing_and_recompression(sample):
    def printed(source):
        with Picture(source) as picture:
            return fingerprint(picture)

    paths = sorted((sample / "celeba" / "img_align_celeba").iterdir())
    remade = [encoded(Image.open(path).resize((130, 160)), quality=60) for path in paths[:100]]
    groups = linked_groups(700, copies([printed(source) for source in paths + remade]))
    assert (groups[:100] == groups[600:]).mean() >= 0.98
    assert len(set(groups[:600])) >= 595
