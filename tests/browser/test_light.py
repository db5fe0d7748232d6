"""A member's own light, the film of an experiment, and the page of a setup."""

import re

import numpy as np
from playwright.sync_api import expect

from benchmarks.site import npy
from tests.browser.test_workbench import attach, download, plotted


def open_dialog(page, timing, **fields):
    page.goto("/")
    expect(page.locator("#pattern figcaption")).to_contain_text("mean")
    page.get_by_role("button", name="Your own light").click()
    page.get_by_label("Show it as").select_option(timing)
    for name, value in {"seed": 1, **fields}.items():
        page.locator(f"#own-light [name={name}]").fill(str(value))


def frame_of(page, figure):
    return np.array(plotted(page, f"film-{figure}", "plot.data[0].z"))


def test_a_film_is_refused_mended_run_against_a_target_and_played(page):
    film = np.zeros((30, 24, 24))
    film[:27, :, :12] = film[27:, :, 12:] = 1
    open_dialog(page, "A film", frame_ms=20, trials=2)
    page.get_by_label("Score it against").check()
    attach(page, "sweep.npy", npy(3 * film))
    page.get_by_role("button", name="Run it").click()
    expect(page.locator("#own-light .error")).to_contain_text("must lie in [0, 1]")
    attach(page, "sweep.npy", npy(film))
    page.get_by_role("button", name="Run it").click()
    expect(page.locator("#status")).to_have_text("done")
    page.reload()
    expect(page.locator("#notes")).to_contain_text("30 frames of 20 ms")
    expect(page.locator("#scores tbody tr")).to_have_count(1)
    expect(page.locator("#film-about")).to_contain_text("Trial 2,")

    page.get_by_label("Frame of the film").press("End")  # which lies in the second window
    expect(page.locator("#film-light figcaption")).to_contain_text("580\N{EN DASH}600 ms")
    np.testing.assert_array_equal(frame_of(page, "light"), film[-1])
    np.testing.assert_allclose(
        frame_of(page, "evoked") - frame_of(page, "difference"),
        plotted(page, "target", "plot.data[0].z"),
        atol=0.11,
    )
    np.testing.assert_array_equal(np.load(download(page, "Light")).reshape(film.shape), film)
    box = page.locator("#raster .nsewdrag").first
    box.drag_to(
        box, source_position={"x": 20, "y": 20}, target_position={"x": 99, "y": 20}, force=True
    )
    page.wait_for_function("raster.layout.images[0].sizex < 100")

    page.get_by_label("Frame of the film").press("Space")
    expect(page.locator("#film-light figcaption")).not_to_contain_text("600 ms")
    page.get_by_role("button", name="Pause").click()


def test_a_pulse_train_without_a_target_streams_and_is_compared(page, site):
    """It is far too long to end before it is cancelled."""
    open_dialog(page, "A pulse train", duration_ms=60_000, drive=0.3, trials=10, title="Pulses")
    page.get_by_role("button", name="Run it").click()
    expect(page.locator("#film-evoked figcaption")).to_contain_text("00 ms")
    expect(page.locator("#evoked > p")).to_have_text("The first trial is running.")
    edge = page.locator("#film-evoked figcaption").text_content()
    expect(page.locator("#film-evoked figcaption")).not_to_have_text(edge)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_have_text("cancelled")
    expect(page.locator("#notes")).to_contain_text("no target, so it has no scores")
    for part in ("target", "difference", "film-difference", "scores"):
        expect(page.locator(f"#{part}")).to_be_hidden()

    pulses = re.findall(r"\d+", page.url)[-1]
    page.get_by_role("link", name="Gallery").click()
    expect(page.locator("article", has_text="Pulses")).to_contain_text("No target")
    other = site.submit([site.samples()["Spots"]], trials=1)
    page.goto(f"/compare/?id={pulses}&id={other}")
    expect(page.locator("#target0 > p")).to_have_text("It has no target.")
    expect(page.locator("#target1 figcaption")).to_contain_text("Spots")


def test_a_setups_page_shows_what_it_downloads(page):
    page.goto("/setups/")
    page.get_by_role("link", name="tiny", exact=True).click()
    expect(page.get_by_role("img", name="Preferred orientation")).to_be_visible()
    with page.expect_download() as started:
        page.get_by_role("link", name="Arrays").click()
    arrays = np.load(started.value.path())
    shown = plotted(page, "orientation", "plot.data[0].z")
    np.testing.assert_allclose(shown, arrays["orientation_deg"], atol=0.06)
    leds = page.locator("#array").evaluate("plot => plot.data[0].x")
    np.testing.assert_allclose(leds, arrays["led_x_um"].ravel())
    count = np.sum(arrays["cell_population"] == "L23E")
    expect(page.locator("#populations tr", has_text="L23E")).to_contain_text(f"{count:,}")

    page.goto("/setups/thesis/")
    expect(page.get_by_text("Its cortex is not built yet")).to_be_visible()
    expect(page.get_by_role("button", name="Prepare")).to_be_visible()
