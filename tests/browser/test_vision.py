import io
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from benchmarks.site import npy
from tests.support.cells import primate_bars


def chosen(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_a_picture_becomes_a_percept(page, pathway):
    Image.radial_gradient("L").save(picture := io.BytesIO(), "png")
    page.goto("/")
    page.get_by_role("link", name="Percept").click()
    page.locator("[name=file]").set_input_files(chosen("<b>Spot.png", picture.getvalue()))
    page.get_by_role("button", name="Show it").click()
    expect(page.locator("#status")).to_have_text("done")
    expect(page.locator("h1")).to_have_text("<b>Spot")
    expect(page.locator(".chain .heatmaplayer image")).to_have_count(7)
    expect(page.locator("#likeness dt")).to_have_text(["Under light", "Under vision", "Averaged"])


def test_an_uploaded_recording_is_trained_on_and_explored(page):
    frames, counts, _ = primate_bars(10, cells=8)
    page.goto("/encoders/")
    form = page.locator("[data-route]")
    form.get_by_label("Name").fill("monkey")
    form.locator("[name=frames]").set_input_files(chosen("frames.npy", npy(frames)))
    form.locator("[name=counts]").set_input_files(chosen("counts.npy", npy(np.transpose(counts))))
    form.get_by_label("From a primate").check()
    form.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="Train an encoder on it").click()
    form = page.locator("#new-encoder")
    form.get_by_label("Name").fill("monkey")
    form.get_by_label("Epochs").fill("1")
    form.get_by_role("button", name="Train").click()
    expect(page.locator("#lgn figure").first).to_contain_text(re.compile("ON [MP]"))
    neighbour = page.locator("#neighbours button").first
    cell = neighbour.inner_text().partition(":")[0]
    neighbour.click()
    expect(page.locator("#cell-title")).to_have_text(f"Cell {cell}")
    expect(page.locator("#field canvas")).to_have_count(12)
