import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="package")
def opened():
    """Opens a report, checks that it is whole, quiet and self-contained, and returns the page."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not chromium:
        pytest.skip("needs Chromium on the PATH")

    def open_report(folder, width=1100, scripts=0):
        page, events = browser.new_page(viewport={"width": width, "height": 800}), []
        address = (folder / "report.html").as_uri()
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda happened: events.append(happened))
        page.on("request", lambda r: r.url.startswith(("data:", address)) or events.append(r.url))
        page.goto(address)
        assert not events
        assert page.locator("script").count() == scripts
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert all(share > 0.005 for share in page.evaluate(INKED_SHARES))
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield open_report


INKED_SHARES = """[...document.images].map(image => {
    const pen = new OffscreenCanvas(300, 200).getContext("2d");
    pen.drawImage(image, 0, 0, 300, 200);
    const red = pen.getImageData(0, 0, 300, 200).data.filter((_, i) => i % 4 == 0);
    return red.filter(value => value < 200).length / red.length * red.some(value => value > 200);
})"""
