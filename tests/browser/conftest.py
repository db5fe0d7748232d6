import re

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.site import join, launch_browser

expect.set_options(timeout=60_000)


# Playwright keeps an event loop running, which Django's ORM refuses to share with later tests.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


@pytest.fixture(scope="package")
def administrator(browser, site):
    """The cookies of someone who has followed the link that the server printed."""
    with browser.new_context() as context:
        join(context.new_page(), site.first_link(), "ada")
        return context.storage_state()


@pytest.fixture
def page(browser, site, administrator):
    """A logged-in page. A script error or a request to another host fails the test."""
    trouble, deleted = [], []

    def is_expected(said):
        """A refusal, or a request that was on its way for what the page has just deleted."""
        is_gone = "status of 404" in said.text and said.location["url"].startswith(tuple(deleted))
        return is_gone or re.search("status of 40[09]", said.text)

    with browser.new_context(
        storage_state=administrator, base_url=site.url, viewport={"width": 1440, "height": 1000}
    ) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "console",
            lambda said: (
                said.type == "error"
                and not is_expected(said)
                and trouble.append((said.text, said.location))
            ),
        )
        page.on(
            "request",
            lambda request: request.url.startswith((site.url, "data:")) or trouble.append(request),
        )
        page.on(
            "request", lambda request: request.method == "DELETE" and deleted.append(request.url)
        )
        yield page
    assert not trouble
