# ruff: noqa: F811  (pytest passes the imported fixtures by name)
import dataclasses

import pytest

from browser import chromium, page  # noqa: F401
from keras_transformer.plots import viewer_html


def option(page, group, name):
    return page.get_by_role("radiogroup", name=group).get_by_role("radio", name=name, exact=True)


def shown_weights(page):
    return page.locator(".kt-weight").all_text_contents()


def assert_shows(page, weights):
    percents = [int(text.removesuffix("%")) for text in shown_weights(page)]
    assert percents == pytest.approx(100 * weights, abs=0.56)


def test_the_saved_page_needs_nothing_else_and_opens_on_cross_attention(page, attention, tmp_path):
    path = tmp_path / "viewer.html"
    attention.save(path)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    assert page.locator(".kt-queries button").all_inner_texts() == attention.target_tokens
    assert_shows(page, attention.cross[-1, :, 0].mean(axis=0))


def test_pointing_previews_and_clicking_keeps(page, attention):
    page.set_content(viewer_html(attention))
    option(page, "Kind", "Encoder").click()
    option(page, "Layer", "0").click()
    option(page, "Head", "2").click()
    option(page, "Query", "runs").click()
    option(page, "Query", "dog").hover()
    weights = attention.encoder[0, 2]
    assert_shows(page, weights[1])
    strongest = attention.source_tokens[weights[1].argmax()]
    assert f"dog, the encoder looks most at {strongest} (" in page.text_content(".kt-summary")
    assert page.locator(".kt-stage path").count() == (weights[1] >= 0.02).sum()
    page.mouse.move(0, 0)
    assert_shows(page, weights[2])


def test_the_keyboard_reaches_everything(page, attention):
    page.set_content(viewer_html(attention))
    for key in ["Tab", "Home", "Tab", "ArrowLeft", "Tab", "ArrowRight", "Tab", "End", "ArrowLeft"]:
        page.keyboard.press(key)
    assert_shows(page, attention.encoder[0, 0, 2])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # The Back button.
    assert_shows(page, attention.encoder[0, 0, 1])


def test_each_step_lifts_the_mask_from_one_more_input(page, attention):
    page.set_content(viewer_html(attention))
    option(page, "Kind", "Masked decoder").click()
    assert page.locator(".kt-key .kt-text").all_inner_texts() == ["<s>", "一只", "狗", "在", "跑"]
    assert shown_weights(page) == ["100%", "mask", "mask", "mask", "mask"]
    for masked in (3, 2, 1, 0, 0):
        page.get_by_role("button", name="Next").click(force=True)
        assert shown_weights(page).count("mask") == masked
    assert_shows(page, attention.decoder[-1, :, -1].mean(axis=0))


def test_play_runs_to_the_end_and_stops(page, attention):
    page.clock.install(time=0)
    page.set_content(viewer_html(attention))
    page.clock.pause_at(3600)
    page.click(".kt-play")
    page.clock.run_for(2000)
    assert page.inner_text(".kt-place") == "Token 3 of 5"
    page.clock.run_for(5000)
    assert (page.inner_text(".kt-place"), page.inner_text(".kt-play")) == ("Token 5 of 5", "Play")


def test_the_encoder_may_be_smaller_than_the_decoder(page, attention):
    small = dataclasses.replace(attention, encoder=attention.encoder[:1, :1])
    page.set_content(viewer_html(small))
    option(page, "Head", "2").click()
    option(page, "Kind", "Encoder").click()
    assert_shows(page, attention.encoder[0, 0, 0])


def test_markup_stays_text(page, make_attention, awkward_tokens):
    attention = make_attention(awkward_tokens, awkward_tokens)
    page.set_content(viewer_html(attention) + attention._repr_html_())
    assert len(page.frames) == 2
    for frame in page.frames:
        assert frame.locator(".kt-key .kt-text").all_inner_texts() == awkward_tokens
        assert frame.locator("img").count() == 0


def test_viewers_in_a_notebook_keep_apart_and_fit_their_frames(page, attention):
    page.set_content(attention._repr_html_() * 2)
    first, second = page.frames[1:]
    first.get_by_role("button", name="Next").click()
    assert [f.inner_text(".kt-place") for f in (first, second)] == ["Token 2 of 5", "Token 1 of 5"]
    page.set_viewport_size({"width": 340, "height": 700})
    first.wait_for_function(
        "innerWidth < 340 && Math.abs(innerHeight - document.body.offsetHeight - 1) < 1"
    )


def test_a_page_can_mount_more_viewers_and_replace_them(page, attention, make_attention):
    page.set_content(viewer_html(attention) + "<section></section>")
    mount = "data => mountAttentionViewer(document.querySelector('section'), data)"
    for target in (["x", "y", "</s>"], ["</s>"]):
        page.evaluate(mount, make_attention(["</s>"], target).to_dict())
    assert page.locator(".kt-place").all_inner_texts() == ["Token 1 of 5", "Token 1 of 1"]


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_a_long_sentence_fits_the_screen_and_its_colours(page, make_attention, width, scheme):
    tokens = ["Donaudampfschiff" * 5, *["word"] * 58, "</s>"]
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    page.set_content(viewer_html(make_attention(tokens, tokens, heads=8)))
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".kt-stage path").count() == 0  # They would cross the wrapped rows.
    paper = page.locator(".kt-viewer").evaluate("node => getComputedStyle(node).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
