"""The gallery's tracks of videos: their plots, thumbnails and player."""

import re
from types import SimpleNamespace

import numpy as np
import pillow_heif
import pytest
from playwright.sync_api import expect

from browsing import add_filter, changed, shown
from filming import film, scene
from mien.media.picture import Picture
from mien.web.measures import measures, units
from mien.web.thumbnails import PEAK_UNITS, TrackThumbnails
from mien.web.timeline import Timeline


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
