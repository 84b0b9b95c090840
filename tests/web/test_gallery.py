"""The gallery, in a real browser."""

import os
import shutil
from dataclasses import replace
from urllib.parse import unquote_to_bytes, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import mien
from browsing import add_filter, centre_in_picture, changed, exported, shown
from filming import film, scene
from helpers import ASTRONAUT, FIRST_FORMAT, MARKUP
from mien.web import gallery


def by_age(face, count):
    """Face `n` is `n` years old, and the odd ones wear glasses."""
    return [[changed(face, age=n, eyeglasses=n % 2)] for n in range(count)]


def test_names_stay_text_and_the_export_holds_after_a_move(run, page, tmp_path, astronaut):
    names = [f"in/{MARKUP}<", os.fsdecode(b"in/caf\xe9 #1?%20.jpg"), "in/two\nlines.jpg"]
    names[0] += "/script>.jpg"
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(ASTRONAUT, tmp_path / name)
    (tmp_path / "in" / f"{MARKUP}.png").touch()
    film(tmp_path / "in" / "z.mp4", [scene(astronaut, (9, 9), (200, 99))] * 12, rate=2)
    shutil.copy(FIRST_FORMAT, tmp_path / f"{MARKUP}.onnx")
    call = ["analyze", "in", "-o", "out/faces.html", "--model", f"{MARKUP}.onnx"]
    run(*call, status=1)
    first = (tmp_path / "out" / "faces.html").read_bytes()
    run(*call, "--resume", status=1)
    assert (tmp_path / "out" / "faces.html").read_bytes() == first

    moved = tmp_path / "moved é"
    moved.mkdir()
    for folder in ("in", "out"):
        (tmp_path / folder).rename(moved / folder)
    page.goto((moved / "out" / "faces.html").as_uri())
    assert page.requests == [(moved / "out" / "faces.html").as_uri()]
    assert page.inner_text("#count") == "2 of 2 tracks and 3 of 3 faces"
    widths = page.eval_on_selector_all(".tile img", "all => all.map(i => i.naturalWidth)")
    assert set(widths) == {112}
    assert page.locator("#faces img").count() == 3
    assert page.locator(".plot").count() == 2
    for track in page.locator(".track").all():
        times = track.locator(".opener .quiet").all_inner_texts()
        assert 4 <= len(times) <= 8
        assert times[0] == "0:00.0"
    last = page.locator("#tracks .opener").last
    last.click()
    address, _, time = page.get_attribute("video", "src").partition("#t=")
    assert (address, f"0:{float(time):04.1f}") == ("../in/z.mp4", last.get_attribute("title")[-6:])
    page.click("#close")
    happiness = page.locator("[data-name=happiness]").first.get_attribute("d")
    assert happiness.count("L") == 11
    assert f"{MARKUP}.png: the file is empty" in page.text_content("#errors")
    assert "50,000 faces" in page.inner_text("footer")
    page.click("#all")
    assert exported(page) == [str(moved / name) for name in [*names[:2], "in/z.mp4"]]
    assert "leaves out 1 path with a line break" in page.inner_text("#warning")
    for index in range(3):
        page.locator("#faces .opener").nth(index).click()
        link = page.get_by_role("link", name="Open the original").evaluate("link => link.href")
        assert os.fsdecode(unquote_to_bytes(urlsplit(link).path)) == str(moved / names[index])
        assert page.eval_on_selector("#original img", "image => image.naturalWidth") == 512
        page.click("#close")

    label = page.locator("#filter option").last.text_content()
    assert label.startswith(f"{MARKUP}.")
    page.select_option("#sort", label=label)
    page.fill("#search", "ONERROR")
    page.reload()
    assert page.input_value("#sort") == label
    page.click("#faces button")
    assert names[0] in page.inner_text("dialog")
    assert label in page.inner_text("dialog")
    assert page.locator("img[src=x]").count() == 0


def test_it_filters_sorts_and_exports_by_keyboard(page, show, face, tmp_path):
    show(by_age(face, 300))
    page.click("text=Next >> visible=true")
    assert shown(page)[0] == "120.jpg"
    page.focus("#filter")
    page.keyboard.type("eyeglasses")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#count") == "150 of 300 faces"
    add_filter(page, "age")
    page.keyboard.type("200")
    page.keyboard.press("Tab")
    page.keyboard.type("205")
    page.select_option("#sort", "age")
    assert shown(page) == [f"{n}.jpg" for n in (205, 203, 201)]
    page.press("#all", "Enter")
    page.get_by_label("Select 203.jpg").press("Space")
    page.select_option("#order", "up")
    assert shown(page)[0] == "201.jpg"
    assert exported(page) == [str(tmp_path / f"{n}.jpg") for n in (201, 205)]
    page.get_by_label("Remove the filter eyeglasses").press("Enter")
    assert len(shown(page)) == 6
    page.click("#none")
    assert page.is_disabled("#export")


def test_ticks_outlast_a_wider_filter_a_reload_and_back(page, show, face, tmp_path):
    show(by_age(face, 130))
    add_filter(page, "age", 3, 9)
    for number in (3, 8):
        page.get_by_label(f"Select {number}.jpg").check()
    box = page.get_by_label("Select 3.jpg").bounding_box()
    assert min(box["width"], box["height"]) >= 44
    page.get_by_label("age to").fill("128")
    page.select_option("#sort", "age")
    page.click("text=Next >> visible=true")

    def leave_and_return():
        page.goto(ASTRONAUT.as_uri())
        page.go_back()

    for come_back in (page.reload, leave_and_return):
        come_back()
        assert shown(page) == [f"{n}.jpg" for n in range(8, 2, -1)]
        assert (page.input_value("#sort"), page.get_by_label("age to").input_value()) == (
            "age",
            "128",
        )
        assert page.locator(".tick:checked").count() == 2
        assert exported(page) == [str(tmp_path / f"{n}.jpg") for n in (3, 8)]
    page.check("#only")
    assert shown(page) == ["8.jpg", "3.jpg"]


def test_an_address_that_makes_no_sense_shows_everything(page, show, face):
    show(by_age(face, 3))
    page.goto(page.url + "#sort=absent&view=x&page=-4.5&filter.absent=1~2&filter.age=a~b")
    expect(page.locator(".filter")).to_have_count(1)
    assert (len(shown(page)), page.input_value("#sort")) == (3, "")


def test_photos_are_chosen_by_any_face_or_by_every_main_face(page, show, face):
    happy, glum = changed(face, smiling=0.9), changed(face, smiling=0.1)
    bystander, beaming = changed(face, size=20, smiling=0), changed(face, smiling=0.98)
    show([[beaming, glum], [happy, beaming, bystander], [glum], [changed(face, smiling=0.95)]])
    page.get_by_label("Select 1.jpg, face 2 of 3").check()
    assert page.locator(".tick:checked").count() == page.locator(".related").count() == 3
    assert page.inner_text("#selected") == "1 file selected"
    add_filter(page, "smiling")
    page.select_option("#sort", "smiling")
    page.select_option("#view", "any")
    assert shown(page) == ["0.jpg", "1.jpg", "3.jpg"]
    page.select_option("#view", "every")
    assert shown(page) == ["3.jpg", "1.jpg"]
    assert page.inner_text("#count") == "2 of 4 photos"
    page.click("[title='1.jpg']")
    assert "face 1 of 3" in page.inner_text("#face")
    page.locator("#others button").last.click()
    assert "face 3 of 3" in page.inner_text("#face")
    assert page.eval_on_selector("#face img", "image => image.naturalWidth") == 112


def test_the_details_mark_the_face_in_its_photo(run, page, tmp_path, astronaut):
    scene(astronaut, (9, 9), (200, 99)).save(tmp_path / "a.jpg")
    run("analyze", "a.jpg", "-o", "faces.html")
    faces = mien.analyze(tmp_path / "a.jpg").faces
    page.goto((tmp_path / "faces.html").as_uri())
    page.click("#faces .opener")
    expect(page.get_by_role("link", name="Open the original")).to_be_visible()
    for button, face in zip(page.locator("#others button").all(), faces, strict=True):
        button.click()
        assert centre_in_picture(page, "#original rect", "#original img") == pytest.approx(
            np.reshape(face.box, (2, 2)).mean(axis=0), abs=1
        )


def test_filters_compare_what_the_captions_say(page, show, face):
    sad = mien.Probabilities({key: float(key == "sadness") for key in mien.EXPRESSIONS})
    faces = [changed(face, age, smiling=0.6951) for age in (29.4, 29.5, 30.2, 30.5, 30.6)]
    show([[one] for one in (*faces, replace(faces[2], expression=sad))])
    add_filter(page, "age", 30, 30)
    add_filter(page, "smiling", 70, 70)
    assert shown(page) == ["1.jpg", "2.jpg", "3.jpg", "5.jpg"]
    assert set(page.locator(".tile b").all_text_contents()) == {"age 30", "smiling 70%"}
    add_filter(page, "expression")
    page.get_by_label("expression", exact=True).select_option("sadness")
    page.reload()
    assert shown(page) == ["5.jpg"]


def test_the_pages_round_as_the_terminal_does(page, show):
    show()
    numbers = [n / 40 for n in range(-400, 4000)]
    for digits in range(3):
        rounded = page.evaluate(f"all => all.map(n => +fixed(n, {digits}))", numbers)
        assert rounded == [float(f"{number:.{digits}f}") for number in numbers]
    shares = [n / 2000 for n in range(1980)]
    assert page.evaluate("all => all.map(inPercent)", shares) == [f"{n:.0%}"[:-1] for n in shares]


def test_an_empty_page_says_why(page, show, face):
    show([[], []])
    assert page.inner_text("#empty") == "No face was found in 2 files."
    show(where="age > 200")
    assert page.inner_text("#empty") == "No face matches --where age > 200."
    show(by_age(face, 2))
    add_filter(page, "eyeglasses")
    add_filter(page, "age")
    for most, cause in ((0, "all the filters at once"), (-1, "the filter on age")):
        page.get_by_label("age to").fill(str(most))
        assert cause in page.inner_text("#empty")
    page.fill("#search", "png")
    assert page.inner_text("#empty") == "No path contains “png”."


def test_a_full_gallery_says_what_it_leaves_out(page, show, face, monkeypatch):
    monkeypatch.setattr(gallery, "MAX_FACES", 5)
    monkeypatch.setattr(gallery, "MAX_FRAMES", 3)
    video = [[changed(face, track=1)]] * 4
    assert (show(), shown(page), page.is_hidden("#cut")) == (0, [], True)
    assert show(by_age(face, 5)) == 0
    assert page.is_hidden("#cut")
    assert show(by_age(face, 7)) == 2
    assert len(shown(page)) == 5
    assert "only the first of 7 faces" in page.inner_text("#cut")
    assert show(videos=[video, video]) == 5
    assert page.inner_text("#count") == "1 of 1 track"
    assert "3 frames" in page.inner_text(".track")


def test_it_offers_only_the_answers_that_were_asked_for(run, page, tmp_path, astronaut):
    film(tmp_path / "a.mp4", [scene(astronaut, (9, 9))] * 2)
    run("analyze", ASTRONAUT, "a.mp4", "--answers", "sex", "-o", "faces.html")
    page.goto((tmp_path / "faces.html").as_uri())
    assert page.locator("#filter option").all_text_contents() == ["size", "score", "female"]
    assert page.inner_text("#count") == "1 of 1 track and 1 of 1 face"
    assert page.locator("#legend span").all_text_contents() == ["female", "male"]
    page.select_option("#view", "any")
    assert page.eval_on_selector("#faces img", "image => image.naturalWidth") == 320
    page.click("#faces button")
    assert page.locator("dialog .reading span").all_text_contents() == ["female", "male"]
