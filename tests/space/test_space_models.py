import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import mien
from helpers import ROOT
from mien.datasets import Label, read_dataset
from mien.space import (
    AppearanceAutoencoder,
    Eigenfaces,
    FaceReader,
    Faces,
    FaceSpace,
    ShapeAutoencoder,
    ShapeModes,
    discriminate,
    load,
    save,
)
from mien.space.autoencoders.variation import with_mirror_images
from mien.space.classes import choose
from mien.space.faces import pixel_error, shape_error
from mien.space.fisher import fisher

FIRST_FORMAT = ROOT / "tests" / "fixtures" / "format_1.space"


@pytest.fixture(scope="module")
def ucla(sample):
    return read_dataset(sample / "ucla_faces")


@pytest.fixture(scope="module")
def faces(ucla):
    return FaceReader().faces(ucla, size=32)


@pytest.fixture(scope="module")
def linear(faces):
    return FaceSpace(ShapeModes(4), Eigenfaces(12)).fit(faces[:800])


@pytest.fixture(scope="module")
def neural(faces):
    parts = ShapeAutoencoder(4, steps=300), AppearanceAutoencoder(12, steps=600)
    return FaceSpace(*parts).fit(faces[:800])


def test_the_figures_of_the_report(ucla):
    pictures = np.stack([np.asarray(Image.open(path)) for path in ucla.paths])
    shapes, male = ucla.labels["landmarks"].values, ucla.labels["sex"].values[:, 1]
    eigenfaces = Eigenfaces(colour=False).fit(pictures[:800])
    assert pixel_error(eigenfaces.reconstruct(pictures[800:]), pictures[800:]) < 0.005
    modes = ShapeModes().fit(shapes[:800])
    assert shape_error(modes.reconstruct(shapes[800:]), shapes[800:]) <= 0.52
    codes = eigenfaces.encode(pictures)
    assert fisher(codes[:800], male[:800]).score(codes[800:], male[800:]) >= 0.86


@pytest.mark.parametrize("kind", ["linear", "neural"])
def test_every_model_has_the_one_interface(kind, faces, request):
    space, unseen = request.getfixturevalue(kind), faces[800:]
    parts = (space.shape_, unseen.landmarks), (space.appearance_, space.textures(unseen))
    for model, items in parts:
        codes = model.transform(items)
        assert codes.shape == (200, model.n_components)
        assert model.inverse_transform(codes).shape == items.shape
        np.testing.assert_allclose(model.encode(items[:1]), codes[:1], atol=1e-3)
        spread = np.sqrt(np.diag(model.covariance_))
        np.testing.assert_allclose(model.encode(model.sample(500)).std(axis=0), spread, rtol=0.2)
        ends = model.encode(model.traverse(1))[[0, -1], 1] - model.centre_[1]
        np.testing.assert_allclose(ends / spread[1], [-2, 2], atol=0.3)
        assert not hasattr(clone(model), "mean_")
    mean_face = space.decode(np.tile(space.centre_, (200, 1)))
    rebuilt = space.reconstruct(unseen)
    assert 2 * pixel_error(rebuilt.pictures, unseen.pictures) < pixel_error(
        mean_face.pictures, unseen.pictures
    )
    np.testing.assert_array_equal(space.sample(2, 5).pictures, space.sample(2, 5).pictures)
    assert not np.array_equal(space.sample(2, 5).pictures, space.sample(2, 6).pictures)


def test_the_autoencoders_beat_their_linear_start(linear, neural, faces):
    seen, unseen = linear.textures(faces[:800]), linear.textures(faces[800:])
    start = Eigenfaces(12).fit(with_mirror_images(seen))
    learnt, *others = (
        pixel_error(model.reconstruct(unseen), unseen)
        for model in (neural.appearance_, start, linear.appearance_)
    )
    assert learnt < 0.998 * min(others)
    assert neural.errors(faces[800:])["shape_error"] < linear.errors(faces[800:])["shape_error"]


def test_a_part_fits_a_pipeline(faces):
    male = faces.dataset.labels["sex"].values[:, 1]
    pipeline = make_pipeline(Eigenfaces(30), LinearSVC()).fit(faces.pictures[:800], male[:800])
    assert pipeline.score(faces.pictures[800:], male[800:]) > 0.8


def test_what_cannot_be_fitted_is_named(faces, linear):
    with pytest.raises(mien.UsageError, match="50 appearance components need at least 51 faces"):
        FaceSpace().fit(faces[:50])
    with pytest.raises(mien.UsageError, match="differ in 0 numbers"):
        ShapeModes(2).fit(faces.landmarks[[0] * 5])
    with pytest.raises(mien.UsageError, match="mismatched landmarks"):
        Faces(faces.pictures[:3], faces.landmarks[:2])
    with pytest.raises(mien.UsageError, match="mismatched landmarks"):
        linear.encode(Faces(faces.pictures[:3], faces.landmarks[:3, :5]))


def test_an_edit_moves_the_score_and_keeps_the_detail(linear, faces):
    male = faces.dataset.labels["sex"].values[:800, 1]
    judge, face = fisher(linear.encode(faces[:800]), male), faces[900]
    edited = linear.edit(face, "male", [-1, 0, 1])
    assert (np.diff(judge.decision_function(linear.encode(edited))) > 1).all()
    np.testing.assert_allclose(edited.landmarks[1], face.landmarks[0], atol=1e-4)
    own = linear.textures(face)
    assert pixel_error(linear.textures(edited[1]), own) < pixel_error(
        linear.textures(linear.reconstruct(face)), own
    )
    np.testing.assert_allclose(
        linear.direction(faces[:800], "female"), -linear.directions_["sex=male"], atol=1e-3
    )


def test_accuracy_comes_from_unseen_labels(linear, faces):
    found = discriminate(linear, faces)
    assert (found.names, list(found.rows)) == (("female", "male"), list(range(800, 1000)))
    assert found.accuracy["both"].low > 0.7

    # Each of 20 people comes four times with a label of chance, which only a leak could tell.
    people = np.repeat(np.arange(20), 4)
    few = faces[people]
    coin = {"coin": Label("yes_no", people % 2.0)}
    dataset = replace(few.dataset, labels=coin, groups={"identity": people.astype(str)})
    found = discriminate(linear, replace(few, dataset=dataset))
    assert sorted(found.rows) == list(range(80))
    assert found.accuracy["both"].value < 0.75


def test_the_ways_to_name_a_class():
    keys = ["hat=no", "hat=yes", "hair=dark", "hair=fair", "hair=Light Red", "eyes=dark"]
    for wanted, key in (("Hat", 1), ("hat=no", 0), ("light-red", 4), ("hair=dark", 2)):
        assert choose(keys, wanted, "it") == keys[key]
    for wanted in (None, "hair", "dark", "beard"):
        with pytest.raises(mien.UsageError, match="name one of hat, hair=dark"):
            choose(keys, wanted, "it")


@pytest.mark.parametrize("kind", ["linear", "neural"])
def test_a_stored_space_answers_alike(kind, faces, request, tmp_path):
    space = request.getfixturevalue(kind)
    save(space, tmp_path / "a.space")
    stored = load(tmp_path / "a.space")
    np.testing.assert_array_equal(stored.encode(faces[:3]), space.encode(faces[:3]))
    np.testing.assert_array_equal(stored.sample(2).pictures, space.sample(2).pictures)
    np.testing.assert_array_equal(stored.directions_["sex=male"], space.directions_["sex=male"])
    assert str(ROOT).encode() not in (tmp_path / "a.space").read_bytes()


def test_the_first_format_still_opens():
    """The file was fitted on tinted and stretched copies of the astronaut."""
    space = load(FIRST_FORMAT)
    face = space.decode([[3, -2, 1, -1, 0.5]])
    np.testing.assert_allclose(face.landmarks[0, 30], [16.319, 14.292], atol=0.01)
    np.testing.assert_allclose(face.pictures[0, 16, 16], [0.644, 0.445, 0.463], atol=0.002)
    np.testing.assert_allclose(
        space.encode(face)[0], [3.003, -2.002, 1.075, -1.551, 0.129], atol=0.02
    )
    assert list(space.directions_) == ["wide=no", "wide=yes"]


def test_a_faulty_file_is_refused(tmp_path):
    def rewritten(name, write):
        with zipfile.ZipFile(FIRST_FORMAT) as old, zipfile.ZipFile(tmp_path / "x", "w") as new:
            for member in old.namelist():
                with new.open(member, "w") as file:
                    write(file) if member == name else file.write(old.read(member))
        return (tmp_path / "x").read_bytes()

    whole, newer = FIRST_FORMAT.read_bytes(), {"format": "mien face space", "version": 2}
    flipped = whole[:-9000] + bytes([whole[-9000] ^ 1]) + whole[-8999:]
    for content, message in (
        (whole[:-100], "damaged"),
        (flipped, "damaged"),
        (rewritten("mask.npy", lambda file: np.save(file, np.array([{}]))), "damaged"),
        (rewritten("mask.npy", lambda file: np.save(file, np.ones((3, 3)))), "damaged"),
        (rewritten("space.json", lambda file: file.write(json.dumps(newer).encode())), "update"),
    ):
        (tmp_path / "x").write_bytes(content)
        with pytest.raises(mien.ModelError, match=message):
            load(tmp_path / "x")
