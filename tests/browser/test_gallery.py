import re

import pytest
from playwright.sync_api import expect

from tests.backend.test_gallery import QUICK, new_target
from tests.browser.test_workbench import attach, download, plotted


def delete_once_shown(page):
    """An imported experiment takes its target along, so the page must have fetched that."""
    expect(page.locator("#target .js-plotly-plot")).to_be_visible()
    expect(page.locator("#film-evoked figcaption")).to_contain_text("ms")
    page.wait_for_load_state("networkidle")
    page.locator("#delete-experiment").click()


def test_describe_find_export_import_and_delete(page, site):
    pk = site.submit([new_target(site, "Lamp")], **QUICK)
    page.goto(f"/experiments/{pk}/")
    expect(page.locator("#lineage")).to_contain_text("calibration-1")
    form = page.locator("#description")
    form.get_by_label("Title").fill("<i>Moth</i>")
    form.get_by_label("Notes").fill("Seen by lamplight")
    form.get_by_label("Tags").fill("night, a&b")
    form.get_by_role("button", name="Save").click()
    expect(page.locator("#title")).to_have_text("<i>Moth</i>")
    page.get_by_role("button", name="Star", exact=True).click()
    expect(page.locator("#status")).to_have_text("done")
    assert b"Moth" in download(page, "Figure (SVG)").read_bytes()
    assert b"decoded" in download(page, "Scores (CSV)").read_bytes()
    bundle = download(page, "Bundle").read_bytes()
    page.get_by_role("button", name="Run again").click()
    expect(page.locator("#lineage")).to_contain_text(f"Repeatsexperiment {pk}")

    page.get_by_role("link", name="Gallery").click()
    cards = page.locator(".gallery .card")
    page.get_by_role("link", name="a&b").first.click()
    expect(cards).to_have_count(2)
    page.get_by_label("Starred").check()
    page.get_by_label("Search").fill("lamplight")
    page.get_by_label("Search").press("Enter")
    expect(cards).to_have_count(1)

    page.get_by_role("button", name="Import a bundle").click()
    attach(page, "moth.zip", bundle)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#subtitle")).to_contain_text("imported")
    expect(page.locator("#evoked figcaption")).to_contain_text("trial 1 of 1")
    link = page.url
    delete_once_shown(page)
    page.get_by_role("main").get_by_role("link", name="Bin", exact=True).click()
    row = page.get_by_role("row", name="Moth")
    row.get_by_role("button", name="Restore").click()
    expect(row).to_have_count(0)
    page.goto(link)
    delete_once_shown(page)
    page.locator("#binned").get_by_role("link", name="Bin").click()
    page.once("dialog", lambda asked: asked.accept())
    row.get_by_role("button", name="Remove for good").click()
    expect(row).to_have_count(0)


def test_a_batch_is_plotted_and_its_experiments_compared(page):
    page.goto("/")
    page.get_by_label("Add Spots to the set").check()
    page.get_by_label("Trials per target").fill("2")
    page.get_by_label("Keep private").check()
    page.get_by_role("button", name="Batch…").click()
    page.locator("#new-batch").get_by_label("optimised-starter").uncheck()
    page.get_by_label("Limits on mean drive").fill("0.01, 0.05")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#done")).to_have_text("4 of 4 done", timeout=180_000)
    traces = page.locator("#curves").evaluate("plot => plot.data")
    assert [trace["name"] for trace in traces] == ["proportional", "instant-starter"]
    assert traces[0]["x"] == pytest.approx([0.01, 0.05], rel=1e-3)

    page.get_by_role("link", name="In the gallery").click()
    expect(page.get_by_label("Compare experiment").first).to_be_enabled()
    expect(page.locator("#compare")).to_be_disabled()
    expect(page.locator(".gallery .badge", has_text="private")).to_have_count(4)
    for box in page.get_by_label("Compare experiment").all()[:3]:
        box.press(" ")
    page.get_by_role("button", name="Compare 3").press("Enter")
    expect(page.locator("#evoked2 figcaption")).to_contain_text("mean of 2")
    page.get_by_label("Target shown").select_option("Spots")
    expect(page.locator("#target2 figcaption")).to_contain_text("Spots")
    for key in ("+", "ArrowRight", "ArrowRight", "ArrowRight"):
        page.locator("#pattern0 .js-plotly-plot").press(key)
    for figure in ("target0", "evoked1", "difference2"):
        assert plotted(page, figure, "plot.layout.xaxis.range") == [0, 360]


def test_the_queue_cancels_and_retries(page, site):
    with site.frozen_worker():
        pk = site.submit([site.samples()["Spots"]], title="In line", **QUICK)
        page.goto("/queue/")
        row = page.get_by_role("row", name="In line")
        expect(row).to_contain_text(re.compile(r"script.*queued, no\. \d"))
        row.get_by_role("button", name="Cancel").press("Enter")
        expect(row).to_contain_text("cancelled")
    row.get_by_role("button", name="Retry").click()
    expect(row).to_have_count(0)
    assert site.outcome(pk)["status"] == "done"


def test_the_api_docs_send_a_request(page):
    page.goto("/api/docs/")
    page.get_by_placeholder("Filter by tag").fill("tokens")
    block = page.locator(".opblock-post", has_text="/api/v1/tokens/")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    block.get_by_role("button", name="Execute").click()
    expect(block.locator(".live-responses-table")).to_contain_text('"token"')


def test_no_page_is_wider_than_a_tablet(page, site):
    first, second = (site.submit([site.samples()["Spots"]], title="W" * 200, **QUICK) for _ in "12")
    site.outcome(second)
    page.set_viewport_size({"width": 768, "height": 1024})
    page.emulate_media(color_scheme="dark")
    for path in (
        *(f"/experiments/{first}/", f"/compare/?id={first}&id={second}", "/draw/", "/gallery/"),
        *("/queue/", "/bin/", "/datasets/", "/decoders/", "/setups/", "/accounts/"),
    ):
        page.goto(path, wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, path
