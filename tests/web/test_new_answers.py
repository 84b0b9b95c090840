"""An answer of any kind reaches both pages by its declaration alone."""

import os
import re

import pytest
from playwright.sync_api import expect

from filming import film, scene
from helpers import ASTRONAUT, with_answers
from serving import serving

# Angles with and without a caption, probabilities, measures from 0 to 1, and a long list of them.
MADE_UP = """
    head: Any = _declare(
        Numbers(
            about="",
            keys=("turn", "nod"),
            network="face",
            compute=lambda faces: faces.landmarks[:, 30, :1] * (1, 0) + (-150, -0.3),
            decimals=1,
        )
    )
    lean: Any = _declare(
        Numbers(
            about="",
            keys=("left", "back"),
            network="face",
            compute=lambda faces: faces.landmarks[:, 30] * 0 + (-12.5, 3.4),
            decimals=1,
            template="left {left:.0f}, back {back:+.1f}",
        )
    )
    ears: Any = _declare(
        Labels(
            about="",
            keys=("seen", "left_seen"),
            renamed={"seen": "ears_seen"},
            network="face",
            compute=lambda faces: faces.landmarks[:, 30] * 0 + (0.97, 0.4),
            template="ears {seen:.0%}",
        )
    )
    finish: Any = _declare(
        Numbers(
            about="",
            keys=("gloss", "grain"),
            network="face",
            compute=lambda faces: faces.landmarks[:, 30] * 0 + (0.834, 1),
        )
    )
    muscles: Any = _declare(
        Numbers(
            about="",
            keys=[f"muscle_of_the_face_{number}" for number in range(30)],
            network="face",
            compute=lambda faces: faces.landmarks[:, :30, 0] / 1000,
        )
    )
"""
CARD = {
    "lean": "left -12, back +3.4",
    "nod": "0",
    "seen": "97%",
    "left_seen": "40%",
    "gloss": "0.83",
    "grain": "1.00",
}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    return with_answers(MADE_UP, tmp_path_factory.mktemp("extended"))


def readings(page):
    rows = page.locator(".reading:visible").all_inner_texts()
    return dict(row.split("\n") for row in rows)


def assert_card_has_them(page):
    folded = readings(page)
    assert CARD.items() <= folded.items()
    page.click("text=muscles (30)")
    assert len(readings(page)) == len(folded) + 30


def test_they_reach_the_servers_card(page, extended):
    with serving(env=os.environ | extended) as server:
        page.goto(server.url)
        page.set_input_files("#files", ASTRONAUT)
        expect(page.locator("#who")).to_have_text("Face 1")
        assert_card_has_them(page)


def test_they_reach_the_gallerys_cards_filters_and_plots(run, page, extended, tmp_path, astronaut):
    film(tmp_path / "a.mp4", [scene(astronaut, (9 + 12 * step, 9)) for step in range(6)], rate=1)
    answers = "lean,ears,finish,muscles,head"
    run("analyze", ASTRONAUT, "a.mp4", "--answers", answers, "-o", "faces.html", **extended)
    page.goto((tmp_path / "faces.html").as_uri())
    assert page.inner_text("#faces .opener").startswith("left -12, ears 97%\n")
    page.click("#faces .opener")
    assert_card_has_them(page)
    page.click("#close")

    def plotted():
        """The name of each line, all of which must lie within the axis, and the axis."""
        lines = page.locator(".plot [data-name]").all()
        for line in lines:
            heights = re.findall(r" (-?[\d.]+)", line.get_attribute("d"))
            assert len(heights) == 6
            assert all(0 <= float(height) <= 100 for height in heights)
        axis = page.locator(".plot text").all_text_contents()[:3]
        return [line.get_attribute("data-name") for line in lines], axis

    assert len(plotted()[0]) == 8
    page.select_option("#sort", "nod")
    for name in ("turn", "gloss"):
        page.select_option("#filter", name)
        page.click("#add")
    names, (lowest, _, _) = plotted()
    assert names == ["nod", "turn"]
    least = int(page.get_by_label("turn from").get_attribute("placeholder"))
    assert least - 10 <= int(lowest) <= least < 0
    page.get_by_label("turn to").fill(str(least))
    page.get_by_label("gloss from").fill("0.83")
    page.reload()
    assert page.inner_text("#count") == "1 of 1 track and 0 of 1 face"
    assert "passes in 1 of 6 frames" in page.inner_text(".track")
    page.get_by_label("gloss from").fill("0.84")
    assert "the filter on gloss" in page.inner_text("#empty")
    page.goto(page.url.partition("#")[0] + "#sort=grain")
    expect(page.locator("#legend")).to_have_text("grain")
    assert plotted()[1][2] == "1.00"
