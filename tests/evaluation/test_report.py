"""What an audit says of groups and mistakes, and its page in a real browser."""

import base64
import csv
import io
import shutil
from datetime import date

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import mien
from helpers import ASTRONAUT
from mien.cli.audits import show_audit
from mien.datasets import Dataset, Label
from mien.datasets.dataset import column
from mien.datasets.describing import LeftOut
from mien.evaluation.audit import MEAN, audit
from mien.evaluation.gaps import Gap
from mien.evaluation.report import write_report
from mien.geometry import face_frames, five_points

MARKUP = "<img src=x onerror=alert(1)>"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 740}
# An A4 sheet's width within its margins.
PAPER = {"width": 700, "height": 1000}


def audited(sites, pairs, path="{}.jpg", frame=(50 + 50j, 40)):
    """A face that is predicted as NaN was missed."""
    paths = column(path.format(row) for row in range(len(sites)))
    dataset = Dataset("d", paths, column([""] * len(sites)), {}, {"site": column(sites)})
    missed = [LeftOut(name, "no face") for name in paths[~next(iter(pairs.values()))[1].known]]
    frames = np.full((len(sites), 2), frame)
    return audit("m", "all", dataset, np.arange(len(sites)), frames, pairs, missed, ["site"])


def by_site(**sites):
    """Each site has so many faces that are right, wrong and missed."""
    names = np.repeat(list(sites), [sum(counts) for counts in sites.values()]).tolist()
    hits = np.concatenate([np.repeat([1, 0, np.nan], counts) for counts in sites.values()])
    true = np.arange(len(hits)) % 2.0
    predicted = 0.1 + 0.8 * (hits * true + (1 - hits) * (1 - true))
    return names, {"hat": (Label("yes_no", true), Label("yes_no", predicted))}


def many_labels():
    """Label `n` has `n` wrong faces in 120, all of them at site b."""
    true = np.arange(120) % 2.0
    pairs = {
        f"label_{n:02}": (
            Label("yes_no", true),
            Label("yes_no", 0.1 + 0.8 * abs(true - (np.arange(120) < n))),
        )
        for n in range(40)
    }
    return audited(["b"] * 60 + ["a"] * 60, pairs)


@pytest.mark.parametrize(
    ("sites", "worst", "gaps"),
    [
        ({"a": (30, 0, 0), "b": (0, 0, 35), "c": (30, 0, 0)}, "b", [("b", "faces_found", 0, 1)]),
        ({"a": (95, 5, 0), "b": (0, 6, 0)}, "b", [("b", "accuracy", 0, 0.95)]),
        ({"a": (45, 5, 0), "b": (45, 5, 0)}, None, []),
        ({"a": (45, 5, 0), "b": (42, 8, 0), "c": (0, 1, 0)}, None, []),
        ({"a": (9, 1, 1)}, None, []),
        (
            {"a": (150, 0, 0), "b": (25, 25, 0), "c": (25, 25, 0)},
            None,
            [("b", "accuracy", 0.5, 0.875), ("c", "accuracy", 0.5, 0.875)],
        ),
    ],
)
def test_a_group_is_named_only_beyond_chance(sites, worst, gaps):
    breakdown = audited(*by_site(**sites)).by["site"]
    assert (breakdown.worst["hat"], breakdown.gaps["hat"]) == (worst, [Gap(*gap) for gap in gaps])


def test_equal_groups_are_seldom_named_and_a_larger_error_is():
    random, sites, alarms = np.random.default_rng(0), list("abcdef" * 40), []

    def ages(errors):
        predicted = Label("years", np.repeat(30 + errors[:, None], 3, axis=1))
        return Label("years", np.full(240, 30.0)), predicted

    for _ in range(40):
        hat = (Label("yes_no", np.ones(240)), Label("yes_no", (random.random(240) < 0.8) * 1.0))
        pairs = {"hat": hat, "age": ages(random.exponential(4, 240))}
        alarms.append(any(audited(sites, pairs).by["site"].gaps.values()))
    assert np.mean(alarms) <= 0.1
    errors = random.exponential(4, 240) + 5 * (np.array(sites) == "c")
    (gap,) = audited(sites, {"age": ages(errors)}).by["site"].gaps["age"]
    assert (gap.group, gap.measure) == ("c", "error_years")


def test_groups_sort_by_their_numbers():
    names = ["-5", "0.25", "0.5", "3-9", "10-19", "20", "100", "cam 2", "cam 10"]
    sites = dict.fromkeys(sorted(names), (2, 0, 0))
    assert list(audited(*by_site(**sites)).by["site"].groups) == names


def test_the_terminal_says_what_the_page_says(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    show_audit(audited(*by_site(a=(30, 2, 0), b=(0, 0, 35))), None, as_json=False)
    tables, messages = capsys.readouterr()
    assert '"b" (faces found: 0.0% against 100.0%)' in " ".join(tables.split())
    assert tables.count("calibration") == 3, "twice as a whole header, and once explained"
    assert "calibration error: The mean gap" in tables
    assert "2 mistakes" in messages


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    page = browser.new_page()

    def opened(result, viewport=PHONE):
        write_report(result, tmp_path / "report.html")
        page.set_viewport_size(viewport)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield opened
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    page.close()


def test_the_page_names_the_group_that_its_table_shows_worst(opened):
    page = opened(audited(*by_site(**{MARKUP: (0, 0, 35), "a": (30, 0, 0), "b": (3, 1, 0)})))
    assert f'"{MARKUP}" (faces found: 0.0% against 100.0%)' in page.inner_text("ul")
    rows = page.locator("h3:has-text('by site') ~ .scroll").first.locator("tbody tr")
    assert rows.first.inner_text().split()[3:6] == ["0", "35", "0.0%"]
    assert ["few" in text for text in rows.all_inner_texts()] == [False, False, True]
    assert f"Mien {mien.__version__}, {date.today()}" in page.inner_text("main")
    assert "calibration error" in page.inner_text("figcaption")


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP])
def test_many_labels_come_weakest_first_under_a_header_that_stays(opened, viewport):
    page = opened(many_labels(), viewport)
    assert "balanced accuracy: label_39 (67.5%), label_38" in page.inner_text("ul")
    table = page.locator("table").first
    names = table.locator("th[scope=row]").all_inner_texts()
    assert names == [MEAN, *(f"label_{n:02}" for n in range(39, -1, -1))]
    assert page.locator("dt").all_inner_texts() == table.locator("thead th").all_inner_texts()[2:]
    table.locator("tr").nth(30).scroll_into_view_if_needed()
    expect(table.locator("thead th").first).to_be_in_viewport()

    page.click("nav >> text=By site")
    index = page.locator("summary:has-text('by site')")
    assert index.count() == 40
    assert index.first.inner_text().startswith("label_39 by site Behind the others")
    index.first.click()
    assert "35.0%" in page.inner_text("details[open] table")


def test_every_mistake_is_counted_and_can_be_copied(opened):
    result = audited(*by_site(a=(30, 270, 0)), path=f"={MARKUP},{{}}.jpg")
    assert len(result.to_dict()["mistakes"]) == 270
    page = opened(result)
    page.click("nav >> text=Mistakes (270)")
    assert "first 200 of 270" in page.inner_text("main")
    page.click("text=All mistakes")
    page.click("pre")
    rows = csv.DictReader(io.StringIO(page.evaluate("getSelection().toString()")))
    assert [row["source"] for row in rows] == [f"'={MARKUP},{n}.jpg" for n in range(30, 300)]


def test_wrong_landmarks_are_drawn(opened, face):
    predicted = np.array([face.landmarks] * 2)
    true = predicted + np.array([0, 12])[:, None, None]
    pairs = {"landmarks": (Label("points", true), Label("points", predicted))}
    page = opened(audited("aa", pairs, str(ASTRONAUT), face_frames(five_points(predicted[0]))))
    expect(page.locator("img")).to_have_count(1)
    jpeg = base64.b64decode(page.get_attribute("img", "src").partition(",")[2])
    red, green, blue = np.asarray(Image.open(io.BytesIO(jpeg)), int).transpose(2, 0, 1)
    labelled, answered = np.argwhere(green - red > 120), np.argwhere(red - blue > 190)
    assert min(len(labelled), len(answered)) > 300
    assert (labelled.mean(axis=0) > answered.mean(axis=0) + 10).all()


def test_a_printed_page_keeps_every_column_and_row(opened):
    sites, pairs = by_site(**{"a long name for a site" * 3: (30, 9, 5), "b": (30, 0, 0)})
    classes = Label("classes", np.eye(74)[:, :20] + 0.0, tuple(f"class_{n}" for n in range(20)))
    page = opened(audited(sites, pairs | {"kind": (classes, classes)}), PAPER)
    page.emulate_media(media="print")
    hidden = "all => all.map(e => e.scrollWidth - e.clientWidth + e.scrollHeight - e.clientHeight)"
    assert set(page.eval_on_selector_all(".scroll", hidden)) == {0}
