import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.site import PASSWORD, join, npy
from tests.backend.test_api import LETTER, likeness

MAPS = ("target", "pattern", "evoked", "difference")


def plotted(page, figure, expression):
    return page.locator(f"#{figure} .js-plotly-plot").evaluate(f"plot => {expression}")


def on_screen(page, figure):
    """The brightness of the pixels that a heat map puts on the screen."""
    box = page.locator(f"#{figure} .nsewdrag").bounding_box()
    picture = Image.open(io.BytesIO(page.screenshot(clip=box)))
    return np.asarray(picture.convert("L").resize((24, 24), Image.Resampling.BOX), float)


def download(page, name):
    if page.locator(".menu:not([open])").count():
        page.locator(".menu summary").click()
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def attach(page, name, content, field="file"):
    file = {"name": name, "mimeType": "", "buffer": content}
    page.locator(f"dialog[open] [name={field}]").set_input_files(file)


def upload(page, name, content):
    page.get_by_role("button", name="Upload…").click()
    attach(page, name, content)
    page.get_by_role("button", name="Upload", exact=True).click()


def verify(page, trials):
    def seeded(route):
        route.continue_(post_data=route.request.post_data_json | {"seed": 1})

    page.get_by_label("Trials per target").fill(str(trials))
    page.route("**/api/v1/experiments/", seeded, times=1)
    page.locator("#verify").click()
    expect(page).to_have_url(re.compile(r"/experiments/\d+/$"))


def test_the_whole_loop_keeps_a_letter_in_place(page):
    name = "<img src=x onerror=alert(1)> F"
    page.goto("/")
    upload(page, f"{name}.npy", npy(25 * LETTER))
    expect(page.locator("#title")).to_have_text(name)
    page.get_by_label("proportional").check()
    expect(page.locator("#pattern figcaption")).to_contain_text("mean")
    verify(page, 12)
    expect(page.locator("#status")).to_have_text("done")
    expect(page.locator("#scores tbody tr")).to_have_count(5)
    page.get_by_role("checkbox", name="Mean of trials").check()
    expect(page.locator("#evoked figcaption")).to_contain_text("mean of 12")

    for figure in MAPS[:3]:
        true, other = likeness(on_screen(page, figure))
        assert true > max(0.4, 1.3 * other), figure
    assert plotted(page, "target", "plot.layout.yaxis.range") == [-360, 360]
    target, _, evoked, difference = (plotted(page, figure, "plot.data[0]") for figure in MAPS)
    assert target["zmax"] == evoked["zmax"] == difference["zmax"] == -difference["zmin"]
    np.testing.assert_allclose(difference["z"], np.subtract(evoked["z"], target["z"]))
    in_words = re.compile(r"^Target\. 24 by 24 values from 0 to 25 \(Hz per bin\)")
    expect(page.get_by_role("img", name=in_words)).to_be_visible()
    rates_hz = np.load(download(page, "All arrays"))["rates_hz"]
    np.testing.assert_allclose(rates_hz[0].mean(0), evoked["z"], atol=1e-3)

    link = page.url
    page.get_by_role("link", name="Gallery").click()
    page.get_by_role("link", name=name).click()
    expect(page).to_have_url(link)
    expect(page.locator("#evoked figcaption")).to_contain_text("trial 12 of 12")


def test_a_reload_in_mid_run_loses_nothing(page, site):
    """The worker is frozen meanwhile, so that the run cannot end before the page is back."""
    page.goto("/")
    for name in site.samples():
        page.get_by_label(f"Add {name} to the set").check()
    verify(page, 14)
    expect(page.locator("#evoked figcaption")).to_contain_text("trial")
    with site.frozen_worker():
        page.reload()
        expect(page.locator("#status")).to_have_text("running")
        expect(page.locator("#evoked figcaption")).to_contain_text("trial")
        expect(page.locator("#stage")).to_contain_text("of 140")
    expect(page.locator("#remaining")).to_contain_text("left")
    expect(page.locator("#status")).to_have_text("done", timeout=180_000)
    expect(page.locator("#scores-about")).to_contain_text("140 trials")
    expect(page.locator("#scores")).to_contain_text("4 of 10 targets")
    page.get_by_label("Target shown").select_option("Spots")
    page.get_by_label("This target").check()
    expect(page.locator("#scores-about")).to_contain_text("14 trials")
    expect(page.locator("#evoked figcaption")).to_contain_text("trial 14 of 14")


def test_zoom_blur_controls_and_spikes(page, site):
    page.goto(f"/experiments/{site.submit([site.samples()['Evoked by leaves']], trials=2)}/")
    expect(page.locator("#film-light figcaption")).to_contain_text("90\N{EN DASH}100 ms")
    assert np.any(plotted(page, "film-light", "plot.data[0].z"))
    expect(page.locator("#spikes")).to_be_visible()
    band = page.locator("#raster").evaluate("plot => plot.layout.shapes[0]")
    assert (band["x0"], band["x1"]) == (50, 100)

    box = page.locator("#evoked .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + 80, box["y"] + 80, steps=4)
    page.mouse.up()
    for figure in MAPS:
        assert plotted(
            page, figure, "plot.layout.xaxis.range[1] < 0 && plot.layout.yaxis.range[0] > 0"
        )
    page.wait_for_timeout(500)  # or the next click would pair with the drag's
    page.mouse.dblclick(box["x"] + 50, box["y"] + 50, delay=20)
    for figure in MAPS:
        expect(page.locator(f"#{figure} .xtick").last).not_to_contain_text("\N{MINUS SIGN}")

    raw = np.std(plotted(page, "evoked", "plot.data[0].z"))
    page.get_by_label("Blurred").check()
    assert np.std(plotted(page, "evoked", "plot.data[0].z")) < raw / 2
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator("#film-light figcaption")).not_to_contain_text("90\N{EN DASH}100 ms")
    page.get_by_role("button", name="Darkness").click()
    expect(page.locator("#pattern figcaption")).to_contain_text("darkness")
    assert not np.any(plotted(page, "pattern", "plot.data[0].z"))


def test_cancel(page, site):
    experiment = site.submit(list(site.samples().values()), trials=100)
    page.goto(f"/experiments/{experiment}/")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_have_text("cancelled")


def test_the_setups_page_shows_setups_and_refuses_a_vast_one(page):
    page.goto("/setups/")
    expect(page.locator("[data-setup=tiny]")).to_contain_text("optimised-starter")
    expect(page.locator("[data-setup=thesis] button:visible")).to_have_text("Prepare")
    page.get_by_label("Name").fill("vast")
    page.get_by_label("Side of the sheet").fill("10000")
    page.get_by_label("Excitatory cells").fill("20000")
    page.get_by_role("button", name="Create and prepare").click()
    expect(page.locator("#new-setup .error")).to_contain_text("GB of memory")


def test_an_invited_colleague_joins_and_logs_in_again(page, browser):
    page.goto("/accounts/")
    page.get_by_role("button", name="Create an invitation link").click()
    expect(page.locator("#new-invitation")).to_be_visible()
    with browser.new_context() as context:
        other = context.new_page()
        join(other, page.locator("#new-invitation").input_value(), "bo")
        other.get_by_role("button", name="Log out").click()
        other.get_by_label("Username").fill("bo")
        other.get_by_label("Password").fill(PASSWORD)
        other.get_by_role("button", name="Log in").click()
        expect(other.locator("#title")).to_have_text("Letter F")


def test_a_session_opens_sockets_only_from_our_own_pages(site, administrator):
    url = site.socket_url(site.submit([site.samples()["Spots"]], trials=1))
    headers = {"Cookie": "; ".join(f"{c['name']}={c['value']}" for c in administrator["cookies"])}
    with connect(url, additional_headers=headers, origin=site.url) as socket:
        assert "state" in socket.recv()
    with pytest.raises(InvalidStatus, match="403"):
        connect(url, additional_headers=headers, origin="http://127.0.0.1:1")
