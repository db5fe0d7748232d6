"""Confirming from the page, with a stand-in for Mozaik."""

import numpy as np
from playwright.sync_api import expect

from benchmarks.site import Site, join, wait_for
from simulation.mozaik import installation
from tests.browser.test_workbench import download
from tests.support import fake_mozaik


def test_confirm_cancel_and_fail(browser, home, tmp_path, monkeypatch):
    mode = fake_mozaik.install(tmp_path, monkeypatch)

    def confirm(behaviour):
        mode.write_text(behaviour)
        page.get_by_role("button", name="Confirm in Mozaik").click()
        page.get_by_label("Trials of each target").fill("2")
        expect(page.locator("#estimate")).to_contain_text("4 trials will take about")
        with page.expect_navigation():
            page.get_by_role("button", name="Start", exact=True).click()

    with Site(home, "tiny") as site, browser.new_context() as context:
        trouble, page = [], context.new_page()
        page.on("pageerror", trouble.append)
        targets = [site.samples()[name] for name in ("Letter F", "Spots")]
        limits = {"max_mean_drive": 0.2}
        original = site.outcome(site.submit(targets, decoder="instant", trials=1, limits=limits))
        wait_for(installation.is_known_to_work)
        join(page, site.first_link(), "ada")
        page.goto(original["page"])

        confirm("work")
        expect(page.locator("#status")).to_have_text("done")
        expect(page.locator("#engines tbody th")).to_have_text(["native done", "mozaik done"])
        expect(page.locator("#second-engine figcaption")).to_contain_text("mozaik, mean of 2")
        expect(page.locator("#log pre")).to_contain_text("Building <b>the</b> network")
        expect(page.locator("#scores tbody tr").last).to_contain_text("in native")
        state = site.get("experiments/")["results"][0]
        assert (state["confirms"], state["scores"]["engine"]) == (original["id"], "mozaik")
        np.testing.assert_array_equal(
            *(site.download(s["arrays"]["patterns"]) for s in (original, state))
        )
        assert sorted(np.load(download(page, "For Mozaik")))[1:] == ["images/0000", "images/0001"]

        confirm("hang")
        expect(page.locator("#evoked figcaption")).to_contain_text("trial 1 of 2")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#status")).to_have_text("cancelled")

        confirm("crash")
        expect(page.locator("#problem")).to_contain_text("Segmentation of the cortex")
        expect(page.locator("#engines tbody tr")).to_have_count(4)
    assert not trouble
    assert "Traceback" not in site.log
