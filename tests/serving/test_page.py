import pytest

from browser import chromium, page  # noqa: F401
from keras_transformer.serving import limits

expect = pytest.importorskip("playwright.sync_api", reason="needs `pip install playwright`").expect
expect.set_options(timeout=30_000)


@pytest.fixture
def tab(page, served):  # noqa: F811
    """The server's page. Asking any other host for anything fails the test."""
    elsewhere = []
    page.route(
        lambda url: not url.startswith(served.url),
        lambda route: (elsewhere.append(route.request.url), route.abort()),
    )
    page.goto(served.url)
    yield page
    assert elsewhere == []


def submit(tab, text):
    tab.fill("#text", text)
    tab.press("#text", "Enter")


def test_translation_alternatives_and_attention_of_each_sentence(tab):
    expect(tab.locator("#target-name")).to_have_text("German")
    submit(tab, "A dog runs. Cats sleep.")
    expect(tab.locator("#translation")).to_have_text("A DOG RUNS. CATS SLEEP.")
    expect(tab.locator(".kt-viewer")).to_contain_text("DOG")
    tab.select_option("#sentence", index=1)
    expect(tab.locator("#alternatives bdi")).to_have_text(
        [f"CATS SLEEP.{'?' * n}" for n in range(4)]
    )
    expect(tab.locator(".kt-viewer")).to_contain_text("CATS")


def test_markup_stays_text_and_fits_a_phone(tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    text = "</script><img src=x onerror=alert(1)> $x^$ " + "w" * 90
    submit(tab, text)
    expect(tab.locator("#translation")).to_have_text(text.replace("w", "W"))
    expect(tab.locator(".kt-viewer")).to_contain_text("WWW")
    submit(tab, "a <img src=x> " * 40)
    expect(tab.locator("#warnings li")).to_contain_text("to keep <img src=x>")
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_waiting_and_errors_show(tab, served, monkeypatch):
    submit(tab, "hold")
    expect(tab.get_by_role("status").first).to_have_text("Translating…")
    served.wait_for("open_sentences", 1)
    monkeypatch.setattr(limits, "SENTENCES", 1)
    submit(tab, "One.\nTwo.")
    expect(tab.get_by_role("alert")).to_contain_text("the limit is 1.")
    served.wait_for("open_sentences", 0)  # The page hung up on its first question.
    tab.route("**/translate", lambda route: route.abort())
    submit(tab, "One.")
    expect(tab.get_by_role("alert")).to_contain_text("did not answer")


def test_the_api_docs_need_no_network(tab):
    tab.get_by_role("link", name="API").click()
    expect(tab.locator(".opblock-summary-path").first).to_contain_text("/translate")
