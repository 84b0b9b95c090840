"""The shipped weights on the sample data. The floors allow for its small size."""

import numpy as np
from PIL import Image, ImageFilter
from sklearn.metrics import roc_auc_score

import mien
from mien.datasets import read_dataset
from mien.evaluation.audit import MEAN
from mien.evaluation.evaluate import evaluate
from mien.evaluation.metrics import single_top


def figure(audit, label, name):
    return audit.labels[label].figures[name].value


def test_attributes(sample):
    audit = evaluate(sample / "celeba")
    assert audit.evaluated >= 594
    assert figure(audit, MEAN, "accuracy") > 0.905
    assert figure(audit, MEAN, "calibration_error") < 0.035
    assert figure(audit, "male", "accuracy") > 0.97


def test_expression_and_age_hold_on_another_sets_pictures(sample):
    celeba = read_dataset(sample / "celeba")
    faces = [result.faces[0] for result in mien.Analyzer(cropped=True).analyze_many(celeba.paths)]
    happiness, years = np.transpose(
        [(face.expression["happiness"], face.age.years) for face in faces]
    )
    assert roc_auc_score(celeba.labels["smiling"].values, happiness) > 0.95
    assert roc_auc_score(celeba.labels["young"].values, -years) > 0.88


def test_expression(sample):
    audit = evaluate(sample / "ferplus")
    assert figure(audit, "expression", "accuracy") > 0.8
    assert figure(audit, "expression", "calibration_error") < 0.06


def test_age_and_sex(sample):
    audit = evaluate(sample / "utkface", by=["ethnic_group"])
    assert audit.evaluated >= 396
    assert figure(audit, "age", "error_years") < 5.3
    assert 0.74 < figure(audit, "age", "interval_coverage") < 0.86
    assert figure(audit, "male", "accuracy") > 0.9
    assert len(audit.by["ethnic_group"].groups) == 5


def test_landmarks(sample):
    audit = evaluate(sample / "300w")
    assert audit.evaluated == 40
    assert figure(audit, "landmarks", "nme") < 0.046


def test_detection(sample):
    assert figure(evaluate(sample / "wider_face"), "boxes", "ap_valid") > 0.4


def test_expression_is_no_surer_than_it_should_be_on_blurred_faces(sample):
    dataset, analyzer = read_dataset(sample / "ferplus"), mien.Analyzer(cropped=True)
    blurred = (Image.open(path).filter(ImageFilter.GaussianBlur(1.7)) for path in dataset.paths)
    stated = np.array([[*r.faces[0].expression.values()] for r in analyzer.analyze_many(blurred)])
    votes = dataset.labels["expression"].values
    right = stated.argmax(axis=1) == votes.argmax(axis=1)
    assert abs((stated.max(axis=1) - right)[single_top(votes)].mean()) < 0.045
