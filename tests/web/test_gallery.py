"""The gallery, in a real browser."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote_to_bytes, urlsplit

import numpy as np
import pillow_heif
import pytest
from playwright.sync_api import expect

import mien
from browsing import centre_in_picture
from filming import film, scene
from helpers import ASTRONAUT, FIRST_FORMAT, MARKUP
from mien.media.picture import Picture
from mien.web import gallery
from mien.web.measures import measures, units
from mien.web.thumbnails import PEAK_UNITS, TrackThumbnails, thumbnails
from mien.web.timeline import Timeline


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    return [os.fsdecode(line) for line in Path(download.value.path()).read_bytes().splitlines()]


def shown(page, part="#faces"):
    return page.eval_on_selector_all(f"{part} .opener", "all => all.map(one => one.title)")


def add_filter(page, name, *bounds):
    page.select_option("#filter", name)
    page.click("#add")
    for end, bound in zip(("from", "to"), bounds, strict=False):
        page.get_by_label(f"{name} {end}", exact=True).fill(str(bound))


def changed(face, age=30, size=100, track=None, **attributes):
    return replace(
        face,
        box=(0, 0, size, size),
        age=mien.Age(years=age, low=age, high=age),
        attributes=mien.Probabilities(face.attributes | attributes),
        track=track,
    )


@pytest.fixture
def show(page, tmp_path, astronaut, face, monkeypatch):
    """Open a gallery of `photos`, each a list of faces, and of `videos`, each a list of frames."""
    with Picture(astronaut) as picture:
        small = thumbnails(picture, [face])
    monkeypatch.chdir(tmp_path)

    def entries(photos, videos):
        for number, faces in enumerate(photos):
            yield mien.Result(f"{number}.jpg", 9, 9, faces=faces), small * len(faces), None
        for number, frames in enumerate(videos):
            taker = TrackThumbnails()
            for index, faces in enumerate(frames):
                frame = SimpleNamespace(time=index / 25, picture=lambda: Picture(astronaut))
                result = mien.Result(f"{number}.mp4", faces=faces, frame=index, time=frame.time)
                yield result, taker.of(frame, faces), None
            yield None, (), None

    def show(photos=(), videos=(), **options):
        path = tmp_path / "faces.html"
        left_out = gallery.write_gallery(entries(photos, videos), "faces", path, **options)
        page.goto(path.as_uri())
        return left_out

    return show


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


def test_a_track_is_judged_by_all_its_frames_and_shows_its_peak(page, show, face):
    def video(peak, age=30):
        smiles = [peak if frame == 1177 else 0.01 for frame in range(2500)]
        return [[changed(face, age if s == peak else 30, track=1, smiling=s)] for s in smiles]

    show(videos=[video(0.7, age=50), video(0.2), video(0.9)])
    add_filter(page, "smiling")
    page.select_option("#sort", "smiling")
    assert shown(page, "#tracks") == ["2.mp4 #1 at 0:47.1", "0.mp4 #1 at 0:47.1"]
    assert "passes in 1 of 2,500 frames; highest smiling 90%" in page.inner_text(".track")
    assert " 10.0L" in page.get_attribute("[data-name=smiling]", "d")
    add_filter(page, "age", 30, 30)
    assert page.inner_text("#count") == "1 of 3 tracks"


def test_a_long_tracks_plot_stays_small_and_it_and_the_thumbnails_span_it(page, show, face):
    show(videos=[[[changed(face, track=1)]] * 5000])
    line = page.get_attribute("[data-name=happiness]", "d")
    x, y = np.array(re.findall(r"([\d.]+) ([\d.]+)", line), float).T
    assert 500 <= len(x) <= 1000
    assert (x[0], x[-1]) == pytest.approx((0, 100), abs=0.25)
    assert 1 - y / 100 == pytest.approx(face.expression.happiness, abs=1e-3)
    times = [title.rpartition(" ")[2].split(":") for title in shown(page, "#tracks")]
    seconds = [60 * int(minutes) + float(rest) for minutes, rest in times]
    # By the clock they are taken ever more rarely, at worst 30% of the track apart.
    assert seconds == pytest.approx(np.linspace(0, seconds[-1], 4), abs=0.15 * 200)
    assert (seconds[0], seconds[-1] >= 200 / 1.3) == (0, True)


def test_a_tracks_few_thumbnails_come_near_every_peak_and_trough(astronaut, face):
    smiles = np.sin(np.arange(600) / 40) / 2 + 0.5
    faces = [changed(face, 20 + n / 20, track=1, smiling=s) for n, s in enumerate(smiles.round(4))]
    taker, timeline = TrackThumbnails(), Timeline(faces[0])
    for number, one in enumerate(faces):
        frame = SimpleNamespace(time=number / 25, picture=lambda: Picture(astronaut))
        timeline.add(frame.time, one, next(iter(taker.of(frame, [one])), None))
    values, kept = np.array([measures(one) for one in faces]), list(timeline.stills())
    assert len(kept) <= 8
    for extreme in (np.min, np.max):
        missed = abs(extreme(values, axis=0) - extreme(values[kept], axis=0))
        assert (missed <= PEAK_UNITS * np.array(units(face))).all()


def test_a_click_plays_that_moment_and_nothing_is_downloaded(run, page, tmp_path, astronaut):
    for name in ("a.mp4", "b.mov", "c.avi"):
        film(tmp_path / name, [scene(astronaut, (9, 9))] * 5, rate=1)
    pillow_heif.from_pillow(astronaut).save(tmp_path / "d.heic")
    run("analyze", ".", "-o", "faces.html")
    page.on("download", lambda download: pytest.fail(download.url))
    page.goto((tmp_path / "faces.html").as_uri())
    plot = page.locator(".plot").first
    assert plot.locator("text").all_text_contents()[3:] == [f"0:0{n}" for n in range(5)]
    place = {"x": 0.75 * plot.bounding_box()["width"], "y": 30}
    plot.hover(position=place)
    assert page.inner_text(".readout").startswith("0:03.0 · happiness")
    plot.click(position=place)
    expect(page.get_by_role("link", name="Open the original")).to_be_visible()
    video = page.locator("video").element_handle()
    page.wait_for_function("video => video.played.length", arg=video)
    assert video.evaluate("video => video.played.start(0)") == pytest.approx(3, abs=0.01)
    page.click("#close")
    page.wait_for_function("video => video.paused", arg=video)

    for index, words in ((1, "Open its folder"), (2, "cannot show the original")):
        for key in ("End", "Enter"):
            page.locator(".plot").nth(index).press(key)
        expect(page.locator("#original-note")).to_contain_text(words)
        assert page.get_attribute("dialog a", "href") == f"{tmp_path.as_uri()}/"
        page.click("#close")
    page.click("#faces .opener")
    expect(page.locator("#original-note")).to_contain_text("This is a small copy")
    assert page.eval_on_selector("#original img", "image => image.naturalWidth") == 512


def test_the_details_say_when_the_playing_video_has_lost_the_face(run, page, tmp_path, astronaut):
    film(tmp_path / "a.mp4", [scene(astronaut, (9, 9))] * 4 + [scene(astronaut)] * 8, rate=8)
    run("analyze", "a.mp4", "-o", "faces.html")
    page.goto((tmp_path / "faces.html").as_uri())
    page.click("#tracks .opener")
    expect(page.locator("#face")).to_contain_text("#1 is not in view")
    assert "%" not in page.inner_text("#face")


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


def test_a_drawn_video_plays(run, page, tmp_path, astronaut):
    images = [scene(astronaut, (9, 9), size=(322, 242))] * 4
    film(tmp_path / "a.mpg", images, sound=0.2)
    run("analyze", "a.mpg", "--draw", "drawn")
    page.goto(next((tmp_path / "drawn").glob("*.mp4")).as_uri())
    play = """video => new Promise((resolve, reject) => {
        Object.assign(video, {muted: true, onended: () => resolve(video.videoWidth)});
        video.play().catch(reject);
    })"""
    assert page.eval_on_selector("video", play) == 512
