"""The page, in Chromium."""

import re
import textwrap

import numpy as np
import pytest

from browser import chromium, page  # noqa: F401
from keras_transformer.errors import InputError
from keras_transformer.serving import access, limits
from keras_transformer.translation.settings import Settings
from scripted import Reader, Scripted, Shouter

expect = pytest.importorskip("playwright.sync_api", reason="needs `pip install playwright`").expect
expect.set_options(timeout=30_000)

PHONE = {"width": 360, "height": 700}
XLIFF = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en" datatype="plaintext"><body>
<trans-unit id="1"><source>Go</source><target>走</target></trans-unit>
</body></file></xliff>"""


@pytest.fixture
def visit(page):  # noqa: F811
    """Opens a server's page. Asking any other host for anything fails the test."""
    elsewhere = []

    def open_page(client):
        page.route(
            lambda url: not url.startswith(client.url),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        page.goto(client.url)
        expect(page.locator("#served")).not_to_be_empty()
        return page

    yield open_page
    assert elsewhere == []


@pytest.fixture
def tab(visit, served):
    return visit(served)


def submit(tab, text):
    tab.fill("#text", text)
    if tab.viewport_size == PHONE:
        tab.click("#go")
    else:
        tab.press("#text", "Enter")


def translates(tab, text, wanted):
    submit(tab, text)
    expect(tab.locator("#translation")).to_have_text(wanted)


def stop(client):
    client.stop()
    client.thread.join()


def file(name, text="Go"):
    return {"name": name, "mimeType": "", "buffer": text.encode()}


def shows(tab, text, source, target, result):
    expect(tab.locator("#source-name, #target-name, #translation")).to_have_text(
        [source, target, result]
    )
    expect(tab.locator("#text")).to_have_value(text)


def test_each_alternative_has_attention_and_the_chosen_head_stays(visit, serve):
    class Deep(Shouter):
        def attend(self, pair):
            found, _ = super().attend(pair)
            kinds = (np.repeat(x, 3, axis=0) for x in (found.encoder, found.decoder, found.cross))
            return type(found)(found.source_tokens, found.target_tokens, *kinds), False

    tab = visit(serve(deep=Deep()))
    expect(tab.locator("#target-name")).to_have_text("German")
    translates(tab, "A dog runs. Cats sleep.", "A DOG RUNS. CATS SLEEP.")
    tab.locator("#alternatives button").nth(2).press("Enter")
    expect(tab.locator(".kt-queries")).to_contain_text("RUNS.??")
    for row, index in (("kinds", 1), ("layers", 0), ("heads", 2)):
        tab.locator(f".kt-{row} button").nth(index).click()
    tab.select_option("#sentence", index=1)
    expect(tab.locator("#alternatives bdi")).to_have_text(
        [f"CATS SLEEP.{'?' * n}" for n in range(4)]
    )
    expect(tab.locator(".kt-queries")).to_contain_text("CATS")
    chosen = tab.locator(":is(.kt-kinds, .kt-layers, .kt-heads) [aria-checked=true]")
    expect(chosen).to_have_text(["Masked decoder", "0", "1"])


def test_languages_are_chosen_swapped_and_hinted_at(visit, team):
    tab = visit(team)
    tab.select_option("#source", label="Chinese")
    translates(tab, "good day.", "GOOD DAY. in English")
    expect(tab.locator("#warnings")).to_contain_text("Latin script")
    expect(tab.locator("#hint")).to_contain_text("This looks like English, not Chinese.")
    tab.get_by_role("button", name="Translate from English").click()
    expect(tab.locator("#translation")).to_have_text("GOOD DAY.中")
    expect(tab.locator("#hint")).to_be_hidden()
    tab.click("#swap")
    expect(tab.locator("#text")).to_have_value("GOOD DAY.中")
    expect(tab.locator("#translation")).to_have_text("GOOD DAY.中 in English")
    tab.reload()
    expect(tab.locator("#source-name")).to_have_text("Chinese")


def test_markup_stays_text_and_fits_a_phone(tab):
    tab.set_viewport_size(PHONE)
    text = "</script><img src=x onerror=alert(1)> $x^$ " + "w" * 90
    translates(tab, text, text.replace("w", "W"))
    expect(tab.locator(".kt-viewer")).to_contain_text("WWW")
    submit(tab, "a <img src=x> " * 40)
    expect(tab.locator("#warnings li")).to_contain_text("to keep <img src=x>")
    tab.set_input_files("#file", {"name": "<img src=x>" * 9, "mimeType": "", "buffer": b"a"})
    expect(tab.locator("#files .trouble")).to_contain_text("<img src=x> is of a kind")
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_a_cut_sentence_is_named_without_waiting_for_attention(tab):
    tab.route("**/attention", lambda route: None)
    submit(tab, "It begins. Then " + "word " * 2000)
    warning = tab.locator("#warnings li")
    expect(warning).to_contain_text("Sentence 2. Then word word")
    expect(warning).to_contain_text("Truncated")
    warning.get_by_role("button").click()
    expect(tab.locator("#alternatives bdi").first).to_contain_text("THEN WORD")


def test_looking_into_a_sentence_does_not_cancel_a_translation(tab, served):
    translates(tab, "One. Two.", "ONE. TWO.")
    submit(tab, "hold")
    expect(tab.locator("#status")).to_have_text("Translating…")
    tab.select_option("#sentence", index=1)
    expect(tab.locator(".kt-queries")).to_contain_text("TWO")
    served.gate.release()
    expect(tab.locator("#translation")).to_have_text("HOLD")


def test_wrapped_lines_an_input_method_and_copy(tab):
    prose = "The ferry leaves the harbour at seven, unless the wind has turned in the night."
    tab.fill("#text", "ni hao")
    for marks in ({"keyCode": 229}, {"isComposing": True}):
        tab.dispatch_event("#text", "keydown", {"key": "Enter", **marks})
        assert tab.inner_text("#status") + tab.inner_text("#translation") == ""
    translates(tab, textwrap.fill(prose, 45), prose.upper())
    expect(tab.locator("#sentence option")).to_have_count(1)
    tab.uncheck("#unwrap")
    expect(tab.locator("#sentence option")).to_have_count(2)
    for text, script in (("one", ""), ("two", "delete Navigator.prototype.clipboard")):
        tab.evaluate(script or "0")
        translates(tab, text, text.upper())
        tab.click("#copy")
        expect(tab.locator("#copied")).to_have_text("Copied.")
        tab.press("#text", "ControlOrMeta+a")
        tab.press("#text", "ControlOrMeta+v")
        expect(tab.locator("#text")).to_have_value(text.upper())


def test_the_result_outlives_the_server_and_names_follow_the_next(visit, serve):
    tab = visit(first := serve(old=Shouter()))
    translates(tab, "one", "ONE")
    expect(tab.locator(".kt-viewer")).to_be_visible()
    stop(first)
    submit(tab, "two")
    expect(tab.get_by_role("alert")).to_contain_text("Check that it is running")
    expect(tab.locator("#translation")).to_have_text("ONE")
    (other := Shouter("!")).settings = Settings("fi", "sv")
    serve(port=first.port, new=other)
    translates(tab, "two", "TWO!")
    expect(tab.locator("#source-name, #target-name")).to_have_text(["Finnish", "Swedish"])
    expect(tab.get_by_role("alert")).to_be_hidden()


def test_a_hang_times_out_and_a_refusal_shows(visit, page, served, monkeypatch):  # noqa: F811
    page.clock.install()
    translates(tab := visit(served), "one", "ONE")
    monkeypatch.setattr(limits, "SENTENCES", 1)
    submit(tab, "One.\nTwo.")
    expect(tab.get_by_role("alert")).to_contain_text("the limit is 1.")
    with tab.expect_request("**/translate"):
        submit(tab, "hold")
    tab.route("**/health", lambda route: None)
    tab.clock.run_for(20_000)
    expect(tab.get_by_role("alert")).to_contain_text("did not answer in time")
    expect(tab.locator("#translation")).to_have_text("ONE")
    served.wait_for("open_sentences", 0)  # The page has hung up.


def test_a_key_and_a_dropped_file(visit, locked):
    submit(tab := visit(locked), "one")
    expect(tab.get_by_role("alert")).to_contain_text("needs an API key")
    expect(tab.locator("#key")).to_be_focused()
    for wrong in ("钥匙", "wrong"):
        tab.fill("#key", wrong)
        tab.press("#key", "Enter")
        expect(tab.get_by_role("alert")).to_contain_text("not valid")
    tab.fill("#key", "ada-key")
    tab.reload()
    translates(tab, "one", "ONE中")
    dropped = tab.evaluate_handle("new DataTransfer()")
    dropped.evaluate("(all, x) => all.items.add(new File([x], 'a b.md'))", "# Go\n\n" + "a" * 1000)
    with tab.expect_download() as download:
        tab.dispatch_event("#text", "drop", {"dataTransfer": dropped})
    assert download.value.suggested_filename == "a b.zh.md"
    assert download.value.path().read_text("utf-8").startswith("# GO中\n")
    expect(tab.locator("#files .warnings")).to_contain_text(re.compile('line 3, "aaa.*: Truncated'))


def test_summaries_answers_and_an_engine_with_no_attention(visit, serve):
    class Blind(Reader):
        def attend(self, pair):
            raise InputError("This engine gives no attention.")

    tab = visit(serve(reader=Blind()))
    translates(tab, "Ask 𝒜 or ADA now.", "ADA")
    expect(tab.locator("#attention-note")).to_have_text("This engine gives no attention.")
    expect(tab.get_by_role("alert")).to_be_hidden()
    with tab.expect_response("**/summarize"):
        tab.select_option("#task", label="Summarise")
    expect(tab.locator("#details")).to_be_hidden()
    expect(tab.locator("#target-name, #translation")).to_have_text(["Summary", "ADA"])
    tab.select_option("#task", label="Answer")
    expect(tab.locator("#question")).to_be_focused()
    expect(tab.locator("#target-name")).to_have_text("Summary")
    expect(caution := tab.get_by_text("These models always answer")).to_be_hidden()
    tab.fill("#question", "who?")
    tab.press("#question", "Enter")
    expect(tab.locator("#passage mark")).to_have_text("ADA")
    expect(tab.locator("#target-name")).to_have_text("Answer")
    expect(caution).to_be_visible()


def test_the_api_docs_need_no_network_and_take_a_file(tab, served):
    expect(tab.locator("#task, #model, #key").locator("visible=true")).to_have_count(0)
    tab.get_by_role("link", name="API").click()
    expect(tab.locator(".opblock-summary-path").first).to_contain_text("/translate")
    route = tab.locator(".opblock", has_text="/translate_file")
    route.locator(".opblock-summary-path").click()
    route.get_by_role("button", name="Try it out").click()
    route.locator("input[type=file]").set_input_files(file("a.txt"))
    with tab.expect_response("**/translate_file") as response:
        route.get_by_role("button", name="Execute").click()
    assert served.download(response.value.json()) == b"GO"


def test_a_swap_can_be_taken_back(visit, team):
    mine, result = "good day\n\nmy <img src=x> &amp; I\n", "GOOD DAY中 MY <img src=x> &amp; I中"
    translates(tab := visit(team), mine, result)
    tab.evaluate("() => { swap.click(); swap.click(); }")
    shows(tab, mine, "English", "Chinese", result)
    tab.click("#swap")
    expect(tab.locator("#status")).to_contain_text("again to get your text back")
    expect(tab.locator("#text")).to_have_value("GOOD DAY中\n\nMY <img src=x> &amp; I中\n")
    assert tab.locator("img").count() == 0
    tab.click("#swap")
    shows(tab, mine, "English", "Chinese", result)
    tab.click("#swap")
    expect(tab.locator("#target-name")).to_have_text("English")
    tab.press("#text", "ControlOrMeta+z")
    expect(tab.locator("#text")).to_have_value(mine)


def test_a_swap_leaves_the_text_after_the_hint_and_with_no_server(visit, team):
    tab = visit(team)
    tab.select_option("#source", label="Chinese")
    translates(tab, "good day", "GOOD DAY in English")
    expect(tab.locator("#hint")).to_be_visible()
    tab.click("#swap")
    shows(tab, "good day", "English", "Chinese", "GOOD DAY中")
    stop(team)
    tab.click("#swap")
    expect(tab.get_by_role("alert")).to_contain_text("Check that it is running")
    shows(tab, "good day", "English", "Chinese", "GOOD DAY中")


def test_a_result_keeps_its_heading_and_messages_are_in_sight(visit, serve, both_ways):
    tab = visit(client := serve(**both_ways, en_de=Shouter()))
    submit(tab, "A line.\n\n" * 60)
    expect(tab.locator("#translation")).to_contain_text("A LINE.中")
    stop(client)
    tab.select_option("#target", label="German")
    expect(tab.get_by_role("alert")).to_contain_text("Check that it is running")
    expect(tab.locator("#target-name")).to_have_text("Chinese")
    for size in (tab.viewport_size, PHONE):
        tab.set_viewport_size(size)
        for button, message in (("#go", "#error"), ("#copy", "#copied")):
            tab.click(button)
            expect(tab.locator(message)).not_to_be_empty()
            expect(tab.locator(message)).to_be_in_viewport(ratio=0.9)
            expect(tab.locator(button)).to_be_in_viewport()


def test_a_chosen_alternative_is_shown_copied_and_swapped(visit, team):
    translates(tab := visit(team), "Go. Go.\n\nStop.", "GO.中GO.中 STOP.中")
    for sentence, rank in ((1, 2), (2, 1)):
        tab.select_option("#sentence", index=sentence)
        tab.locator("#alternatives button").nth(rank).click()
    tab.select_option("#sentence", index=1)
    expect(tab.locator("#alternatives [aria-pressed=true] bdi")).to_have_text("GO.中??")
    tab.click("#swap")
    expect(tab.locator("#text")).to_have_value(wanted := "GO.中GO.中??\n\nSTOP.中?")
    tab.click("#swap")
    tab.click("#copy")
    expect(tab.locator("#copied")).to_have_text("Copied.")
    tab.press("#text", "ControlOrMeta+a")
    tab.press("#text", "ControlOrMeta+v")
    expect(tab.locator("#text")).to_have_value(wanted)


def test_the_model_the_target_and_joining_lines_are_remembered(visit, serve, both_ways):
    (legal := Shouter("法")).settings = both_ways["en_zh"].settings
    tab = visit(serve(**both_ways, legal=legal, en_de=Shouter()))
    tab.select_option("#model", "legal")
    tab.uncheck("#unwrap")
    tab.click("#swap")
    expect(tab.locator("#served")).to_have_text("zh-en")
    tab.reload()
    tab.click("#swap")
    translates(tab, "one", "ONE法")
    expect(tab.locator("#target-name")).to_have_text("Chinese, by legal")
    expect(tab.locator("#unwrap")).not_to_be_checked()
    for menu, language in (("#target", "de"), ("#source", "zh"), ("#source", "en")):
        tab.select_option(menu, language)
    expect(tab.locator("#target")).to_have_value("de")


def test_a_note_explains_the_viewers_placeholders(visit, serve):
    tab = visit(serve(model=Scripted(lambda x: [x.upper().replace("1,250.50", "125")], "de")))
    translates(tab, "It costs 1,250.50", "IT COSTS 1,250.50")
    expect(tab.locator("#attention-note")).to_contain_text(re.compile(r"as “It costs \d+”"))
    translates(tab, "See https://example.org/a now", "SEE https://example.org/a NOW")
    expect(tab.locator("#attention-note")).to_contain_text("The model read your sentence as “See")
    expect(tab.locator(".kt-viewer")).not_to_contain_text("example")
    translates(tab, "See it", "SEE IT")
    expect(tab.locator("#attention-note")).to_be_empty()


def test_enter_starts_a_line_on_a_touch_screen(chromium, served):  # noqa: F811
    with chromium.new_page(has_touch=True, is_mobile=True) as tab:
        tab.goto(served.url)
        tab.locator("#text").press_sequentially("a\nb")
        expect(tab.locator("#text")).to_have_value("a\nb")
        tab.tap("#go")
        expect(tab.locator("#translation")).to_have_text("A B")


def test_a_file_says_its_counts_or_its_true_trouble(visit, team, tmp_path):
    tab = visit(team)
    (folder := tmp_path / "notes.md").mkdir()
    (filled := tmp_path / "filled.xlf").write_text(XLIFF, "utf-8")
    (large := tmp_path / "large.txt").write_bytes(b"a" * 25 * 10**6)
    data = {"items": [], "files": list(map(str, (folder, filled, large))), "dragOperationsMask": 1}
    devtools = tab.context.new_cdp_session(tab)  # A script cannot make up a folder.
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 200, "data": data})
    expect(tab.locator("#files > li")).to_contain_text(
        [
            "This is a folder",
            "Segments: 0 translated, 1 kept, 0 reused, 0 to be checked. Every entry already has",
            "over the limit of 5 MB",
        ]
    )


def test_files_wait_for_the_key_the_rate_and_the_server(
    visit,
    page,  # noqa: F811
    serve,
    both_ways,
    key_file,
    tmp_path,
    monkeypatch,
):
    monkeypatch.setattr(access, "monotonic", lambda: now)
    now, keys = 0, access.Keys(key_file)
    page.clock.install()
    tab = visit(client := serve(access=access.Access(keys, access.RateLimit(1)), **both_ways))
    tab.clock.pause_at(tab.evaluate("Date.now() / 1000") + 3600)
    saved, trouble = tab.locator("#files a"), tab.locator("#files .trouble")
    tab.set_input_files("#file", [file("a.txt"), file("b.txt")])
    expect(trouble).to_contain_text("needs an API key")
    tab.fill("#key", "ada-key")
    tab.press("#key", "Enter")
    expect(trouble).to_contain_text("Try again in 60 s")
    expect(saved).to_have_text(["Save a.zh.txt"])
    now = 60
    tab.clock.fast_forward(60_000)
    expect(saved).to_have_text(["Save a.zh.txt", "Save b.zh.txt"])
    stop(client)
    for name in ("c.txt", "gone.txt"):
        (tmp_path / name).write_text("Go")
    tab.set_input_files("#file", [tmp_path / "c.txt", tmp_path / "gone.txt"])
    expect(trouble).to_contain_text("Check that it is running")
    (tmp_path / "gone.txt").unlink()
    serve(port=client.port, **both_ways)
    tab.get_by_role("button", name="Try again").click()
    expect(saved).to_have_count(3)
    expect(trouble).to_contain_text("The file cannot be read")


def test_leaving_asks_first_only_while_a_file_runs(chromium, served):  # noqa: F811
    with chromium.new_page() as tab:
        asked = []
        tab.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
        tab.goto(served.url)
        tab.set_input_files("#file", file("a.txt", "hold"))
        expect(tab.locator("#files")).to_contain_text("Translating…")
        with tab.expect_event("dialog"):
            tab.get_by_role("link", name="API").click(no_wait_after=True)
        served.gate.release()
        expect(tab.locator("#files a")).to_have_text("Save a.de.txt")
        tab.reload()
        assert asked == ["beforeunload"]


def test_a_pair_through_english_is_on_offer_with_the_second_models_attention(
    visit, serve, both_ways
):
    tab = visit(serve(**both_ways, en_de=Shouter("!")))
    tab.select_option("#source", "zh")
    tab.select_option("#target", "de")
    translates(tab, "猫", "猫 IN ENGLISH!")
    expect(tab.locator("#attention-note")).to_contain_text("went through English")
    expect(tab.locator(".kt-queries")).to_contain_text("ENGLISH!")
