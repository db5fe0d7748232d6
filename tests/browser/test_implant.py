"""Gratings, heat and a setup like another, in the browser."""

import json
from dataclasses import asdict

import numpy as np
from playwright.sync_api import expect

from benchmarks.site import npy
from simulation.prosthesis.opsins import OPSINS
from tests.browser.test_workbench import attach, plotted


def test_gratings_are_made_and_verified_under_a_limit_on_warming(page):
    page.goto("/")
    expect(page.locator("#convention")).to_contain_text("tiny follows Mozaik's convention")
    page.get_by_role("button", name="Gratings").click()
    page.get_by_label("Orientations, evenly spaced").fill("2")
    page.get_by_label("Trials to average").fill("2")
    page.get_by_role("button", name="Make them").click()
    expect(page.locator("#title")).to_have_text("Grating, 90°")
    page.get_by_text("Limits:").click()
    page.get_by_label("Most warming").fill("0.02")
    page.get_by_label("Trials per target").fill("2")
    expect(page.locator("#warming dl")).to_contain_text("0.02 °C")
    assert 0.018 < np.max(plotted(page, "warming-map", "plot.data[0].z")) <= 0.02
    page.get_by_role("button", name="Verify 2 targets").click()
    expect(page.locator("#status")).to_have_text("done")
    page.reload()
    expect(page.get_by_label("Most warming")).to_have_value("0.02")
    for part in ("scores", "tuning"):
        for control in ("Natural vision", "Antolík's protocol"):
            expect(page.locator(f"#{part} tbody")).to_contain_text(control)
    expect(page.locator("#tuning [data-single]")).to_be_hidden()
    page.get_by_text("This target").click()
    expect(page.locator("#tuning [data-single]")).to_be_visible()
    page.get_by_role("button", name="Spots").click()
    expect(page.locator("#tuning")).to_be_hidden()


def test_a_setup_like_another_gets_physical_light_and_marks_light_that_is_too_warm(page, site):
    administrator = site.client_for("boss", administrator=True)
    page.goto("/setups/tiny/")
    page.get_by_role("link", name="Make one like it").click()
    expect(page.get_by_label("LEDs per side")).to_have_value("24")
    page.get_by_label("Name", exact=True).fill("coarse")
    page.get_by_label("LEDs per side").fill("12")
    page.get_by_label("LED pitch").fill("60")
    page.get_by_label("A second opsin").select_option("own")
    constants = json.dumps(asdict(OPSINS["gtacr2"]) | {"name": "Mine"}).encode()
    file = {"name": "mine.json", "mimeType": "application/json", "buffer": constants}
    page.get_by_label("Your opsin's constants").set_input_files(file)
    with site.frozen_worker("training"):  # its light needs only the cortex
        page.get_by_role("button", name="Create and prepare").click()
        card = page.locator("[data-setup=coarse]")
        expect(card).to_contain_text("physical light")
        expect(card).to_contain_text("Mine (470 nm")
        card.get_by_role("link", name="Open coarse").click()
        expect(page.locator("#limits-summary")).to_have_text("warming ≤ 2 °C")
        expect(page.locator("#convention")).to_have_count(0)
        page.get_by_role("button", name="Your own light").click()
        page.get_by_label("Show it as").select_option("A film")
        attach(page, "both.npy", npy(np.ones((2, 2, 12, 12)) * [[[[0.5]], [[1]]]]))
        page.get_by_role("button", name="Run it").click()
        expect(page.locator("#status")).to_have_text("done")
        administrator.post("setups/coarse/cancel/").raise_for_status()
    expect(page.locator("#warming .error")).to_contain_text("over the limit of 2 °C")
    expect(page.locator("#film-second-light figcaption")).to_contain_text("470 nm")
    assert np.min(plotted(page, "film-second-light", "plot.data[0].z")) == 1
    page.get_by_role("link", name="Gallery").click()
    expect(page.locator("article", has_text="both")).to_contain_text("too warm")
    administrator.delete("setups/coarse/").raise_for_status()
