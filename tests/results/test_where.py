import operator
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mien
from mien.results.rows import rows, table_columns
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
        ("not (male > 0.5 or eyeglasses > 0.5)", True),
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
        ("abs(-age) == age and ABS (0 - 2) == 2", True),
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
        ("all(age) ", "cannot read"),
        ("all(age > 1, age > 2)", "cannot read"),
        ("count(age > 1)", "cannot read"),
        ("abs(source) == 'a'", "cannot read"),
        ("any(age > 1) > 0", "cannot read"),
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
    st.lists(
        st.sampled_from(
            [
                *"()<>=-/'\"`.,\\\0é1",
                "age",
                "source",
                " and ",
                " not ",
                "1e999",
                "all(",
                "count(",
                "abs(",
            ]
        )
    )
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


@pytest.fixture
def group(face):
    """A large face of 40 years, and two children, of whom the last is far away."""
    faces = tuple(
        replace(face, box=(0, 0, side, side / 2), age=mien.Age(years=years, low=0, high=99))
        for side, years in ((100, 40), (80, 9), (25, 7))
    )
    return mien.Result("a", 512, 512, faces=faces)


@pytest.mark.parametrize(
    ("text", "numbers", "keeps_faceless"),
    [
        ("age < 18", [2, 3], False),
        ("width > 1", [1, 2, 3], False),
        ("all(age < 18)", [], False),
        ("not all(age < 18)", [1, 2, 3], True),
        ("all(relative_size < 0.4 or age > 8)", [1, 2, 3], False),
        ("any(age > 18) and age < 18", [2, 3], False),
        ("not any(age < 18)", [], True),
        ("not any(age < 5) and not size > 90", [2, 3], False),
        ("count(age < 18) == 2 and face == 1", [1], False),
        ("count(age < 18) / faces > 0.7", [], False),
        ("faces < 3", [], True),
        ("size == 25 and relative_size == 0.25", [3], False),
        ("any(age < 8 and count(size > 50) == 2)", [1, 2, 3], False),
        ("any(" * 60 + "age < 0" + ")" * 60, [], False),
    ],
)
def test_conditions_over_a_pictures_faces(group, text, numbers, keeps_faceless):
    kept = Where(text).apply(group)
    unfiltered = list(rows([group]))
    assert list(rows([kept] if kept else [])) == [unfiltered[number - 1] for number in numbers]
    assert [(row["face"], row["faces"]) for row in unfiltered] == [(1, 3), (2, 3), (3, 3)]
    assert bool(Where(text).apply(replace(group, faces=()))) == keeps_faceless


def test_a_users_label_keeps_its_bare_name_before_a_newer_column(face):
    labels = mien.Probabilities(size=0.25, face=0.25, count=0.25, age=0.25)
    result = mien.Result("a", 1, 1, faces=(replace(face, custom={"mine": labels}),))
    columns = table_columns(custom={"mine": labels})
    text = "size == 0.25 and face == 0.25 and count(count < 1) == 1 and age > 1 > mine.age"
    assert Where(text, columns).apply(result) == result
