import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.site import npy, wait_for
from tests.backend.test_api import LETTER
from tests.browser.test_workbench import attach, plotted
from tests.readers.test_uploads import MAP, POSITIONS, SPIKES
from tests.support import files


def read_map(page, action):
    with page.expect_response(re.compile("preview")):
        action()
    expect(page.locator("#upload form")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#reading-notes")).to_contain_text("Its peak")
    return np.array(plotted(page, "reading", "plot.data[0].z"), float)


def test_the_preview_asks_and_shows_before_anything_is_stored(page, site):
    film = np.dstack([np.where(np.arange(24) < 20, LETTER * k, np.nan) for k in range(40)])
    before = site.get("targets/")["count"]
    page.goto("/")
    page.get_by_role("button", name="Upload…").click()
    attach(page, "imaging.npz", files.npz(film=film, other=LETTER))
    for answer in ("film: ", "40 maps of 24 x 24", "The mean of all"):
        page.get_by_role("button", name=answer).click()
    expect(page.locator("#upload .error")).to_contain_text("NaN")
    shown = read_map(page, page.get_by_role("button", name="leave them out").click)
    np.testing.assert_allclose(shown, film.mean(2), atol=1e-3)

    page.get_by_label("Peak rate, Hz").fill("30")
    shown = read_map(page, lambda: page.get_by_label("Peak rate, Hz").press("Enter"))
    assert np.nanmax(shown) == 30
    flipped = read_map(
        page, lambda: page.get_by_label("First value at").select_option("bottom-left")
    )
    np.testing.assert_array_equal(flipped, shown[::-1])
    assert site.get("targets/")["count"] == before

    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("#title")).to_have_text("imaging")
    expect(page.locator("#evoked figcaption")).to_contain_text("predicted")
    np.testing.assert_array_equal(
        np.array(plotted(page, "target", "plot.data[0].z"), float), flipped
    )
    page.locator("#delete-target").click()
    expect(page.get_by_role("button", name="imaging")).to_have_count(0)


def test_spikes_ask_for_their_unit_and_positions(page):
    page.goto("/")
    page.get_by_role("button", name="Upload…").click()
    attach(page, "empty.npy", b"")
    expect(page.locator("#upload .error")).to_contain_text("empty")
    attach(page, "spikes.csv", SPIKES.replace(b"time_ms", b"time"))
    page.get_by_role("button", name="ms: 0.15 s").click()
    expect(page.locator("#upload .error")).to_contain_text("not where they are")
    shown = read_map(page, lambda: attach(page, "cells.csv", POSITIONS, "positions"))
    np.testing.assert_allclose(shown, MAP, atol=1e-3)
    read_map(page, lambda: attach(page, "plain.npy", npy(MAP)))
    expect(page.get_by_label("Times in")).to_be_hidden()


def test_the_pattern_follows_the_brush_and_the_keyboard(page):
    def light(action):
        before = plotted(page, "pattern", "plot.data[0].z")
        action()
        wait_for(lambda: plotted(page, "pattern", "plot.data[0].z") != before)
        return np.array(plotted(page, "pattern", "plot.data[0].z"))

    page.goto("/")
    page.get_by_role("link", name="Draw").click()
    expect(page.locator("#forecast")).to_contain_text("Predicted")
    canvas = page.locator("#canvas")
    width = canvas.bounding_box()["width"]
    pattern = light(lambda: canvas.click(position={"x": width / 4, "y": width / 4}))
    assert pattern[:12, :12].mean() > 3 * pattern[12:].mean()

    page.get_by_role("button", name="Undo").click()
    for key in (*["ArrowDown"] * 12, " ", *["ArrowRight"] * 12, " "):
        canvas.press(key)
    page.get_by_label("Name").fill("A bar")
    page.get_by_label("Name").press("Enter")
    expect(page.locator("#title")).to_have_text("A bar")
    drawn = np.array(plotted(page, "target", "plot.data[0].z"))
    assert (drawn[18, 6:18] == 25).all()
    assert (drawn[:12] == 3).all()


def test_a_seen_picture_becomes_a_target(page):
    page.goto("/")
    page.get_by_role("button", name="Upload…").click()
    page.get_by_label("Seen by the eye").check()
    attach(page, "view.npy", npy(np.tile(LETTER, (1, 2))))
    expect(page.locator("#reading-notes")).to_contain_text("field of 1.9°")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("#notes")).to_contain_text("seeing the picture 8 times")
    expect(page.locator("#forecast")).to_contain_text("Predicted")


def test_a_tables_cells_and_roles_are_chosen_on_it_and_its_file_is_sent_once(page, site):
    sent, held_before = [], set(site.home.glob("incoming/held-*"))
    page.on("request", lambda request: request.url.endswith("/uploads/") and sent.append(request))
    page.goto("/")
    page.get_by_role("button", name="Upload…").click()
    rows = ["Two runs", *(",".join(map(str, row)) for row in MAP[:6, :6].round(1) + 2)]
    attach(page, "runs.csv", "\n".join(rows * 2).encode())
    expect(page.get_by_role("button", name="Only A9:F14")).to_be_visible()
    page.locator("[data-name=B2]").click()
    read_map(page, page.locator("[data-name=F6]").click)
    expect(page.get_by_label("Cells", exact=True)).to_have_value("B2:F6")
    expect(page.locator("#sheet td.data")).to_have_count(25)
    assert len(sent) == 1

    attach(page, "cells.csv", b"x_um,y_um,before,after\n-99,0,5,20\n99,50,5,20")
    expect(page.locator("#upload .error")).to_contain_text("do not give the rate")
    shown = read_map(page, lambda: page.get_by_label("Role of column D").select_option("rate"))
    assert np.nanmax(shown) == pytest.approx(20 * 1.35)
    page.get_by_role("button", name="Cancel").click()
    wait_for(lambda: set(site.home.glob("incoming/held-*")) <= held_before)


def test_a_typed_frame_replaces_an_offered_window(page):
    page.goto("/")
    page.get_by_role("button", name="Upload…").click()
    attach(page, "film.npy", npy([MAP * n for n in range(1, 4)]))
    read_map(page, page.get_by_role("button", name="The mean of all").click)
    page.get_by_label("Frame", exact=True).fill("1")
    shown = read_map(page, lambda: page.get_by_label("Frame", exact=True).press("Enter"))
    np.testing.assert_allclose(shown, 2 * MAP, atol=0.01)
