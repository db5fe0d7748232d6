"""Pages tell the truth, and keep the user's work."""

import re

from playwright.sync_api import expect

from benchmarks.site import PASSWORD, join
from tests.backend.test_gallery import QUICK, new_target
from tests.browser.test_workbench import verify


def test_privacy_is_saved_at_once_shown_and_never_undone_by_an_older_tab(page, site):
    pk = site.outcome(site.submit([new_target(site, "Quiet")], **QUICK))["id"]
    older = page.context.new_page()
    for tab in (page, older):
        tab.goto(f"/experiments/{pk}/")
        expect(tab.get_by_label("Title")).to_have_value("Quiet")
    older.route(
        f"**/api/v1/experiments/{pk}/",
        lambda r: r.abort() if r.request.method == "GET" else r.continue_(),
    )
    page.get_by_label("Notes").fill("Not yet")
    page.locator("#description").get_by_label("Private").check()
    expect(page.locator("#private-mark")).to_be_visible()
    expect(page.locator(".tile", has_text="Quiet")).to_contain_text("private")
    page.reload()
    expect(page.get_by_label("Notes")).to_have_value("Not yet")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#saved")).to_have_text("Saved.")

    older.get_by_label("Tags").fill("late")
    older.get_by_role("button", name="Save").click()
    expect(older.locator("#saved")).to_have_text("Saved.")
    state = site.get(f"experiments/{pk}/")
    assert (state["private"], state["notes"], state["tags"]) == (True, "Not yet", ["late"])
    expect(page.get_by_label("Keep private")).to_be_checked()


def test_choices_outlast_reload_and_back_and_a_refused_limit_says_so(page, site):
    page.goto("/")
    page.get_by_role("button", name="Spots").click()
    page.get_by_label("proportional").check()
    page.locator("#limits summary").click()
    page.get_by_label("Dead LEDs", exact=True).fill("99, 99")
    page.get_by_label("Dead LEDs", exact=True).press("Enter")
    expect(page.locator("#problem")).to_contain_text("the dead LEDs")
    expect(page.locator("#pattern > p")).to_contain_text("no pattern")
    page.get_by_label("Dead LEDs", exact=True).fill("1, 2")
    page.get_by_label("Dead LEDs", exact=True).press("Enter")
    page.reload()
    expect(page.locator("#pattern figcaption")).to_contain_text("mean")
    verify(page, 2)
    expect(page.locator("#advice")).to_contain_text("Trust “Column RMSE, Hz” first")
    page.set_viewport_size({"width": 1400, "height": 900})
    assert page.locator("#scores .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    page.go_back()
    expect(page.locator("#subtitle")).to_contain_text("Not verified yet")
    expect(page.locator("#title")).to_have_text("Spots")
    expect(page.locator("#limits-summary")).to_have_text("1 dead area")
    expect(page.get_by_label("proportional")).to_be_checked()


def test_a_link_to_what_is_gone_says_so(page):
    page.goto("/?setup=tiny&decoder=gone")
    expect(page.locator("#problem")).to_contain_text("no decoder named gone")
    expect(page.locator("#verify")).to_be_disabled()
    other = page.context.new_page()  # whose console may report the 404
    other.goto("/?setup=tiny&target=999999&target=1")
    expect(other.locator("#problem")).to_contain_text("Target 999999")
    expect(other.locator("#verify")).to_have_text("Verify")


def test_a_double_click_runs_once_a_list_follows_and_binning_is_undone(page, site):
    first = site.outcome(site.submit([1], title="Once only", **QUICK))["id"]
    gallery = page.context.new_page()
    gallery.goto("/gallery/?q=once+only")
    page.goto(f"/experiments/{first}/")
    page.get_by_role("button", name="Run again").dblclick()
    expect(page.locator("#lineage")).to_contain_text("Repeats")
    assert site.get("experiments/?q=once+only")["count"] == 2
    expect(gallery.locator(".gallery .card")).to_have_count(2)

    link, second = page.url, page.url.split("/")[-2]
    page.locator("#delete-experiment").click()
    expect(page.locator("#binned")).to_contain_text("Once only is in the bin")
    gallery.goto(f"/compare/?id={first}&id={second}&id=1")
    expect(gallery.locator(".notice").first).to_contain_text(
        f"Experiment {second} has been deleted"
    )
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_url(link)


def test_a_drawing_outlasts_a_deactivation_and_a_reset_link_lets_its_owner_back(
    page, browser, site
):
    page.goto("/accounts/")
    page.get_by_role("button", name="Create an invitation link").click()
    expect(page.locator("#new-invitation")).to_be_visible()
    with browser.new_context(base_url=site.url) as context:
        join(artist := context.new_page(), page.locator("#new-invitation").input_value(), "artist")
        artist.goto("/draw/?setup=tiny")
        expect(artist.locator("#pattern figcaption")).to_contain_text("instant")
        artist.locator("#canvas").click(position={"x": 60, "y": 60})
        drawn = artist.locator("#canvas").evaluate("canvas => canvas.toDataURL()")
        page.once("dialog", lambda asked: asked.accept())
        page.get_by_role("button", name="Deactivate: artist").click()
        expect(artist).to_have_url(re.compile("/accounts/login/"))

        page.get_by_role("button", name="Reactivate: artist").click()
        page.get_by_role("button", name="Reset link: artist").click()
        expect(page.locator("#new-reset")).to_be_visible()
        artist.goto(page.locator("#new-reset").input_value())
        for field in artist.locator("[type=password]").all():
            field.fill(PASSWORD[::-1])
        artist.get_by_role("button", name="Set the password").click()
        artist.get_by_role("link", name="Draw").click()
        expect(artist.locator("#pattern figcaption")).to_contain_text("instant")
        assert artist.locator("#canvas").evaluate("canvas => canvas.toDataURL()") == drawn
