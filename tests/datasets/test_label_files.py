import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mien
from mien.datasets import read_dataset
from mien.evaluation.audit import group_column
from mien.methods.label_checks import check_examples, choose_labels

ROWS = [("a/1.jpg", True, "dark"), ("a/2, b.jpg", False, "light brown"), ("a/3.jpg", None, "")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_dataset(path)

    read.folder = path.parent
    return read


@given(
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    start=st.sampled_from(["", "\ufeff", "My labels\n\n"]),
    words=st.sampled_from(
        [
            ("1", "0"),
            ("+1", "-1"),
            ("yes", "no"),
            ("TRUE", "FALSE"),
            ("1.0", "0.0"),
            ("Y", "N"),
            ("1e+00", "\uff10"),
        ]
    ),
    slash=st.sampled_from("/\\"),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    space=st.sampled_from(["", " ", "\xa0"]),
    order=st.permutations(range(3)),
)
def test_any_spelling_gives_the_clean_result(
    read, separator, ending, start, words, slash, case, space, order
):
    text = io.StringIO()
    rows = [[case("path"), case("mask"), case("hair colour")], ["", "", ""]] + [
        [path.replace("/", slash), "" if mask is None else case(words[not mask]), case(hair)]
        for path, mask, hair in ROWS
    ]
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows([space + row[index] + space for index in order] for row in rows)
    dataset = read(start + text.getvalue())
    assert list(dataset.paths) == [str(read.folder / path) for path, *_ in ROWS]
    np.testing.assert_array_equal(dataset.labels["mask"].values, [1, 0, np.nan])
    assert dataset.labels["hair_colour"].classes == ("dark", "light brown")
    np.testing.assert_array_equal(
        dataset.labels["hair_colour"].values, [[1, 0], [0, 1], [np.nan] * 2]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,m\na.jpg,1\nb.jpg,0\nc.jpg,-1", "'-1' in row 4: with both 0 and -1"),
        ("path,m\na.jpg,yes\n\nb.jpg,no\nc.jpg,mabye", "'mabye' in row 5"),
        ("path,m\na.jpg,1\nb.jpg,0\nc.jpg,#DIV/0!", "'#div/0!' in row 4"),
        ("path,m\na.jpg,1\n./a.jpg,0", "rows 2 and 3 disagree"),
        ("path,m\na.jpg,1\nb.jpg,0,5", "row 3 has a value in a column with no header"),
        ("path,m\na.jpg,1\n,0", "row 3 has no picture"),
        ("a.jpg,1\nb.jpg,0", "row 1 names a picture"),
        ("path,m,M\na.jpg,1,1", "two columns named 'm'"),
        ("left,right\na.jpg,b.jpg", "name it 'path'"),
        ("path,m,split\na.jpg,1,trian", "row 2 has the split 'trian'"),
        ('path,m\na.jpg,1\nb.jpg,"0\nc.jpg,1', "row 3 opens a quote"),
        ('path,m\na.jpg,1\nb.jpg,"0', "row 3 opens a quote"),
        ('path,m,n\na.jpg,1,"5 x\nb.jpg,0,7"\nc.jpg,1,', "row 2 opens a quote"),
        pytest.param('path,m\na.jpg,"1\n' + "b.jpg,0\n" * 20_000, "row 2 opens a quote", id="long"),
        ("path,m\na.jpg,1\nb.jpg,11\nc.jpg,0", "'11' in row 3: the rest is yes or no"),
        ("path,age\na.jpg,21\nb.jpg,30s\nc.jpg,44", "'30s' in row 3: the rest are ages"),
        ("path,age\na.jpg,21\nb.jpg,999\nc.jpg,44", "'999' in row 3: the rest are ages"),
        ("path,m\na.jpg,1\nb.jpg,0\nTotal,1", "row 4 has 'Total' where a picture"),
        ("path,m\na.jpg,1.1\nb.jpg,2\nc.jpg,1.10", "'1.1' in row 2: row 4 has '1.10'"),
        ("path,m\n", "needs a header, and rows"),
        ("path,m\na.jpg,1\nb.jpg,1", r"only the class 'yes' \(first: row 2\)"),
        (
            "path,m\n" + "".join(f"{n}.jpg,{'dog' if n else 'dgo'}\n" for n in range(9)),
            r"'dgo': 1 .*row 2",
        ),
    ],
)
def test_what_is_ambiguous_is_named_with_its_row(read, text, message):
    with pytest.raises(mien.DatasetError, match=message):
        check_examples(choose_labels(read(text), None), "pictures")


def test_a_closed_quote_may_hold_several_lines(read):
    dataset = read('path,m,remark\na.jpg,1,"two\nlines"\nb.jpg,0,"one" \n')
    assert (list(dataset.groups["remark"]), list(dataset.lines)) == (["two lines", "one"], [2, 3])


def test_groups_keep_their_spelling_and_unknown_classes_are_named(read):
    dataset = read("path,identity,site,region\na.jpg,007,1.1,EU\nb.jpg,7,1.10,NA\nc.jpg,NA,2,")
    assert [list(group_column(dataset, name)) for name in dataset.groups] == [
        ["007", "7", "unknown"], ["1.1", "1.10", "2"], ["eu", "na", "unknown"]
    ]  # fmt: skip
    assert "'na' (1, first in row 3)" in dataset.notes["region"]


def test_another_encoding_is_refused(read):
    with pytest.raises(mien.DatasetError, match="UTF-8"):
        read("path,m\né.jpg,1", "cp1252")


@pytest.mark.parametrize("name", ["split", "identity", "Race", "ethnic group"])
def test_some_columns_are_never_labels(read, name):
    dataset = read(f"path,m,{name}\na.jpg,1,train\nb.jpg,0,test")
    assert list(dataset.labels) == ["m"]
    with pytest.raises(mien.UsageError, match="never learnt"):
        choose_labels(dataset, [name])


def test_columns_that_only_look_like_yes_and_no(read):
    labels = read(
        "path,sex,beard,age,grade\na.jpg,F,no,31.5,0\nb.jpg,M,full,4,1\nc.jpg,F,no,NA,2"
    ).labels
    assert [labels[name].classes for name in ("sex", "beard", "grade")] == [
        ("f", "m"), ("full", "no"), ("0", "1", "2")
    ]  # fmt: skip
    np.testing.assert_array_equal(labels["age"].values, [31.5, 4, np.nan])
