import pytest
from report_helpers import EVENTLESS, FITTED, PLANTED, run_studies


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    return run_studies(
        tmp_path_factory.mktemp("report"), 5000, {"planted": PLANTED, "eventless": EVENTLESS, "fitted": FITTED}
    )


@pytest.fixture
def open_page(browser):
    """Open a report with no network. Any console message, error, dialog or request fails the test."""
    complaints, pages = [], []

    def open_(folder, width=1200, **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        address = (folder / "report.html").as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.on(
            "request",
            lambda request: request.url.startswith((address, "data:", "blob:")) or complaints.append(request.url),
        )
        page.goto(address)
        pages.append(page)
        return page

    yield open_
    for page in pages:
        page.close()
    assert not complaints
