import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mien
from mien.results.where import Where


@pytest.fixture
def holds(face):
    result = mien.Result("it's.jpg", 512, 512, faces=(face,))
    return lambda text: Where(text).apply(result) == result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("smiling > 0.8 and age < 70", True),
        ("smiling > .8 AND Age < 3", False),
        ("5_o_clock_shadow < 5e-1", True),
        ("not (bald > 0.5 or eyeglasses > 0.5)", True),
        ("age < 3 and age < 4 or age > 5", True),
        ("10 < age < 20", False),
        ("(x2 - x1) / width > 0.1", True),
        ("-age < 0", True),
        ("age / 0 > 1", False),
        ("age / 0 != 1", False),
        ("track != 1", False),
        ("not track > 0", True),
        ("expression != 'anger'", True),
        ("expression == 'happiness'", True),
        ('source == "it\'s.jpg"', True),
        ("`age_low` <= age_high", True),
    ],
)
def test_conditions(holds, text, expected):
    assert holds(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("smilling > 0.5", "did you mean smiling"),
        ("__import__('os').system('touch x')", "no column"),
        ("age.real > 1", "no column"),
        ("age(1) > 1", "cannot read"),
        ("age ** 9 > 1", "cannot read"),
        ("age = 30", "cannot read"),
        ("age", "cannot read"),
        ("", "cannot read"),
        ("age > 3 # or not", "no column"),
        ("source * 9 == 'a'", "cannot read"),
        ("age > '3'", "text with a number"),
        ("expression == 'happy'", "no expression"),
        ("'happy' == expression", "no expression"),
        ("(" * 400 + "age > 1" + ")" * 400, "cannot read"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(mien.UsageError, match=message):
        Where(text)


@given(
    st.sampled_from([("<", operator.lt), (">=", operator.ge), ("!=", operator.ne)]),
    st.floats(0, 100),
)
def test_comparisons_agree_with_python(face, relation, years):
    kept = Where(f"age {relation[0]} {years}").apply(mien.Result("a", faces=(face,)))
    assert bool(kept) == relation[1](face.age.years, years)


@given(
    st.lists(st.sampled_from([*"()<>=-/'\"`.,\\\0é1", "age", "source", " and ", " not ", "1e999"]))
)
def test_any_text_is_a_condition_or_a_usage_error(face, pieces):
    result = mien.Result("a", 1, 1, faces=(face,))
    try:
        assert Where("".join(pieces)).apply(result) in (result, None)
    except mien.UsageError:
        return


def test_an_error_is_never_filtered_away():
    failed = mien.Result("a", error="damaged")
    assert Where("age > 1").apply(failed) == failed
