import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.test_workbench import plotted, verify


def drag(page, figure, start, end):
    """Between two (row, column) of a 24 x 24 map."""
    box = page.locator(f"#{figure} .nsewdrag").bounding_box()
    for (row, column), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(
            box["x"] + box["width"] * (column + 0.5) / 24,
            box["y"] + box["height"] * (row + 0.5) / 24,
        )
        then()


def test_from_a_dataset_to_a_verified_decoder(page):
    page.goto("/")
    page.get_by_role("link", name="Datasets").click()
    form = page.locator("#make-dataset")
    form.get_by_label("Name").fill("spots")
    form.get_by_label("dots").uncheck()
    form.get_by_label("Patterns", exact=True).fill("40")
    form.get_by_role("button", name="Simulate").click()
    expect(page.locator("#statistics tbody tr").first).to_contain_text("training32")
    expect(page.locator("#examples img")).to_have_count(8)
    expect(page.locator("#rates .point").first).to_be_visible()

    page.get_by_role("link", name="Train a decoder on it").click()
    form = page.locator("#new-training")
    form.get_by_label("Name").fill("from-spots")
    form.get_by_label("Kind").select_option("cnn-v2")
    expect(form.get_by_label("Weight of MSE")).to_have_value("50")
    form.get_by_role("button", name="Train").click()
    expect(page.locator("#result")).to_contain_text("On the test split")
    assert len(page.locator("#curves").evaluate("plot => plot.data[1].y")) == 5

    page.get_by_role("link", name="Use it in the workbench").click()
    expect(page.locator("#forecast")).to_contain_text("Predicted for one trial")
    verify(page, 1)
    expect(page.locator("#scores")).to_contain_text("Decoder: from-spots")


def test_marked_limits_shape_the_pattern_and_stay_with_the_experiment(page):
    page.goto("/")
    page.get_by_label("instant").check()
    expect(page.locator("#evoked figcaption")).to_contain_text("predicted")
    page.locator("#limits summary").click()
    for button, figure, corners in (
        ("Mark dead LEDs", "pattern", ((6, 9), (3, 2))),
        ("Mark a region", "target", ((0, 0), (15, 20))),
    ):
        page.get_by_role("button", name=button).click()
        with page.expect_response(re.compile("prediction")):
            drag(page, figure, *corners)
        expect(page.locator("#forecast")).to_contain_text("no live LED")
    pattern = np.array(plotted(page, "pattern", "plot.data[0].z"))
    assert pattern[3:7, 2:10].max() == pattern[16:].max() == 0 < pattern.max()
    verify(page, 1)
    page.reload()
    expect(page.locator("#subtitle")).to_contain_text("1 dead area, a region of interest")
    expect(page.locator("[name=dead_leds]")).to_have_value("3, 2, 6, 9")
    expect(page.locator("[name=region]")).to_have_value("0, 0, 15, 20")


def test_the_leaderboard_ranks_every_decoder_above_the_controls(page, site):
    page.goto("/decoders/")
    expect(page.get_by_role("button", name="Train both fully")).to_be_visible()
    page.locator("#score").click()
    rows = page.locator("#leaderboard tbody tr")
    decoders = site.get("setups/tiny/")["decoders"]
    expect(rows.filter(has_text="%±")).to_have_count(len(decoders) + 4, timeout=240_000)
    expect(rows.first).to_contain_text(re.compile(r"(optimised|instant)-starter.*%±"))
    board = site.get("leaderboards/tiny/")["decoders"]
    removed = [row["scores"]["error_removed"]["mean"] for row in board]
    assert removed == sorted(removed, reverse=True)
    assert (
        len(
            {
                str(site.get(f"experiments/{row['experiment']}/")["targets"][0]["id"])
                for row in board
            }
        )
        == 1
    )
    assert len(site.samples()) == 10
