# ruff: noqa: F811  (pytest passes the imported fixtures by name)
"""The page of `explain`, in Chromium."""

import dataclasses
import json
import os
import pickle
import re
import subprocess
import sys
import time
import warnings
from pathlib import Path

import nbformat
import pytest

import keras_transformer as kt
from browser import chromium, page  # noqa: F401
from helpers import small_model
from keras_transformer.plots.viewer import read_asset

ROOT = Path(__file__).parents[2]
ATTENTION = ["qkv", "scores", "scale", "weights", "mix", "join", "viewer"]
MASKED = [*ATTENTION[:3], "mask", *ATTENTION[3:]]


def explained(tokenizer, beam, **changes):
    model = small_model(tokenizer.vocab_size, **changes)
    translator = kt.Translator(
        model, tokenizer, beam=beam, min_output_tokens=4, max_output_tokens=4
    )
    with warnings.catch_warnings(action="ignore"):
        return translator.explain("one hundred and six")


@pytest.fixture(scope="module")
def pre(tokenizer):
    return explained(tokenizer, 3, norm_first=True, tie_embeddings=True)


@pytest.fixture(scope="module")
def post(tokenizer):
    return explained(tokenizer, 1, num_decoder_layers=1)


def numbers(locator):
    found = re.findall(r"−?\d+\.?\d*", " ".join(locator.all_text_contents()))
    return [float(each.replace("−", "-")) for each in found]


def option(page, group, n):
    return page.get_by_role("radiogroup", name=group).get_by_role("radio").nth(n)


def walk(page, advance):
    """What each step shows, and whether it is wider than the screen."""
    steps = []
    for _ in range(int(numbers(page.locator(".count"))[1])):
        step = """() => ({
            view: document.querySelector("article").dataset.view,
            text: document.querySelector("article").innerText,
            sums: [...document.querySelectorAll(".arithmetic")].map((x) => x.textContent).join(""),
            overflows: document.documentElement.scrollWidth > innerWidth,
        })"""
        steps.append(page.evaluate(step))
        advance()
    for step in steps:
        assert not re.search(r"NaN|undefined|null|false|\[object|\{\w+\}", step["text"]), step
        assert not step["overflows"], step["view"]
    return steps


def check_sums(steps):
    """Each worked example that is written out in full comes out right."""
    sums = [step["sums"] for step in steps if step["sums"] and "…" not in step["sums"]]
    assert len(sums) > 10
    for text in sums:
        left, right = text.translate(str.maketrans("−×÷", "-*/")).split("≈")
        assert eval(left) == pytest.approx(float(right), abs=0.03, rel=0.02), text


def test_the_mouse_walks_a_pre_norm_model_with_no_network(page, pre, tmp_path):
    pre.save(path := tmp_path / "page.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    place = page.locator("nav .next").bounding_box()  # It stays put.
    steps = walk(page, lambda: page.mouse.click(place["x"] + 9, place["y"] + 9))
    start, end = ["tokens", "embedding", "positions"], ["norm", "ffn", "add", "layers", "norm"]
    assert [step["view"] for step in steps] == [
        *("overview", *start, "norm", *ATTENTION, "add", *end),
        *(*start, "norm", *MASKED, "add", "norm", *ATTENTION, "add", *end),
        *("logits", "probabilities", "decoding", "beam"),
    ]
    check_sums(steps)
    assert requests == [path.as_uri()]
    for step in steps:
        name, file = re.search(r"Code: (\w+) in (\S+)", step["text"]).groups()
        source = (ROOT / "keras_transformer" / file).read_text(encoding="utf-8")
        assert re.search(rf"(def|class) {name}\b", source)


def test_the_lessons_that_it_names_exist(page, pre):
    page.set_content(pre.to_html())
    named = "\n".join(
        step["text"] for step in walk(page, lambda: page.keyboard.press("ArrowRight"))
    )
    lessons = set(re.findall(r"\w+\.ipynb", named))
    assert len(lessons) > 5
    assert {each for each in lessons if not (ROOT / "notebooks" / each).exists()} == set()
    for lesson, section in set(re.findall(r"(\w+\.ipynb), under (\w+)", named)):
        text = (ROOT / "notebooks" / lesson).read_text(encoding="utf-8")
        assert re.search(rf'"## [^"]*`{section}`', text), section


def test_the_keyboard_walks_a_post_norm_model_on_a_dark_phone_in_chinese(page, post):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    page.set_content(post.to_html())
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    steps = walk(page, lambda: page.keyboard.press("ArrowRight"))
    start, end = ["tokens", "embedding", "positions"], ["ffn", "add", "norm", "layers"]
    assert [step["view"] for step in steps] == [
        *("overview", *start, *ATTENTION, "add", "norm", *end),
        *(*start, *MASKED, "add", "norm", *ATTENTION, "add", "norm", *end),
        *("logits", "probabilities", "decoding"),
    ]
    check_sums(steps)
    assert all("动手实现" in step["text"] for step in steps)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 27, 34)"

    assert not page.is_visible("aside")
    page.get_by_role("button", name="图 1").click()
    page.get_by_role("button", name="编码器: 前馈网络").click()
    assert page.get_attribute("article", "data-view") == "ffn" and not page.is_visible("aside")


def test_pointing_at_a_score_shows_the_two_vectors_that_made_it(page, pre):
    page.set_content(pre.to_html())
    page.get_by_role("button", name="Decoder: Cross-Attention").click()
    page.get_by_role("button", name="Scores").click()
    option(page, "Layer", 1).click()
    option(page, "Head", 2).click()
    queries, keys, scores = (
        pre.arrays[f"decoder/1/cross/{name}"][2] for name in ("queries", "keys", "scores")
    )
    cells = page.locator(".grid .cells > span")
    assert numbers(cells) == pytest.approx(scores.ravel(), abs=0.051)

    def assert_shows(row, column):
        terms = [queries[row, 0], keys[column, 0], queries[row, 1], keys[column, 1]]
        shown = numbers(page.locator(".arithmetic"))
        assert shown == pytest.approx([*terms, scores[row, column]], abs=0.0051)
        labels = [pre.target["tokens"][row], pre.source["tokens"][column]]
        assert page.locator(".vector .token").all_text_contents() == labels

    cells.nth(1).click()
    cells.nth(3 * len(keys) + 2).hover()
    assert_shows(3, 2)
    page.mouse.move(0, 0)
    assert_shows(0, 1)
    for key in ("ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    assert_shows(1, 0)

    page.get_by_role("button", name="All heads").click()
    weights = pre.arrays["decoder/1/cross/weights"][2, 0]
    assert numbers(page.locator(".kt-weight")) == pytest.approx(100 * weights, abs=0.51)


def test_the_keyboard_reaches_a_box_and_its_choices(page, pre):
    page.set_content(pre.to_html())
    keys = [*["Tab"] * 5, *["ArrowUp"] * 7, "Enter", "Tab", "End", "Tab", "Home"]
    for key in keys:
        page.keyboard.press(key)
    assert page.get_attribute(".box[aria-current=step]", "aria-label") == "Encoder: Feed Forward"
    fired = (pre.arrays["encoder/1/ffn/hidden"][0] > 0).sum()
    assert numbers(page.locator("output")) == [fired]


def test_the_translation_grows_and_the_beam_keeps_and_drops(page, pre):
    page.set_content(pre.to_html())
    page.get_by_role("button", name="Decoder: Next token").click()
    grow = page.locator(".stepper .strong")
    for at, candidates in enumerate(pre.predictions):
        written = page.locator(".worked .tokens .token").all_text_contents()
        assert written == ["<s>", *pre.target["next_tokens"][: at + 1]]
        assert page.locator(".mask .newest").count() == at + 1
        across, likeliest = (page.locator(".bar-list").nth(n).locator(".value") for n in (0, 1))
        weights = pre.arrays["decoder/1/cross/weights"][:, at].mean(0)
        assert numbers(across) == pytest.approx(100 * weights, abs=0.1)
        shares = [100 * each["probability"] for each in candidates]
        assert numbers(likeliest) == pytest.approx([*shares, 100 - sum(shares)], abs=0.1)
        grow.click(force=True)
    page.click("nav .next")
    for step in pre.search["steps"]:
        for name, is_kept in (("kept", True), ("dropped", False)):
            scores = [each["score"] for each in step["candidates"] if each["kept"] == is_kept]
            shown = numbers(page.locator(f".{name} td:nth-child(3)"))
            assert shown == pytest.approx(scores, abs=0.0051)
        grow.click(force=True)
    assert page.text_content(".worked .token") == pre.translation


def test_markup_stays_text(page, post):
    text = "</script><img src=x onerror=alert(1)><!-- *a* {d_k} $data `b` &amp;"
    source, target = (
        side | {key: [text] * len(side["ids"]) for key in side if key != "ids"}
        for side in (post.source, post.target)
    )
    marked = dataclasses.replace(
        post, sentence=text, translation=text, source=source, target=target
    )
    page.set_content(marked._repr_html_())
    frame = page.frames[1]
    assert frame.locator(".pair bdi").all_text_contents() == [text, text]
    followed = frame.evaluate("""() => Array.from({ length: 50 }, () => {
        document.querySelector("nav .next").click();
        return [...document.querySelectorAll(".followed, img")].map((x) => x.textContent);
    }).flat()""")
    assert set(followed) == {text}


def test_both_languages_say_everything_with_the_same_values():
    def values(text):
        if isinstance(text, dict):
            return {key: values(each) for key, each in text.items()}
        return set(re.findall(r"\{\w+\}", text))

    english, chinese = (json.loads(read_asset(f"explainer/{code}.json")) for code in ("en", "zh"))
    for part in ("steps", "words"):
        assert values(english[part]) == values(chinese[part])


@pytest.fixture
def jupyter_lab(tmp_path):
    """Serves `tmp_path`, with settings of its own. Gives the address of a notebook."""
    pytest.importorskip("jupyterlab")
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(tmp_path / name) for name in names}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with (log := tmp_path / "log").open("w") as file:
        server = subprocess.Popen(command, cwd=tmp_path, env=env, stdout=file, stderr=file)
    try:
        while not (found := re.search(r"(http://127\S+/lab)(\?token=\w+)\s", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.2)
        yield lambda name: f"{found[1]}/tree/{name}{found[2]}"
    finally:
        server.terminate()
        server.wait()


@pytest.mark.long
@pytest.mark.timeout(300)
def test_two_in_jupyter_lab_keep_apart_and_fit_their_frames(
    chromium, jupyter_lab, pre, post, tmp_path
):
    (tmp_path / "both.pickle").write_bytes(pickle.dumps([pre, post]))
    code = ["import pickle; both = pickle.load(open('both.pickle', 'rb')); both[0]", "both[1]"]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = list(map(nbformat.v4.new_code_cell, code))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "two.ipynb")

    page = chromium.new_page(viewport={"width": 1400, "height": 2200})
    page.set_default_timeout(90_000)
    page.goto(jupyter_lab("two.ipynb"))
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    first, second = (page.frame_locator(".jp-OutputArea iframe").nth(n) for n in (0, 1))
    second.get_by_role("button", name="Encoder: Embedding").click()
    first.locator("nav .next").click()
    for key in ("ArrowRight", "ArrowRight", "d", "d"):  # To the notebook, "d d" deletes a cell.
        page.keyboard.press(key)
    views = [frame.locator("article").get_attribute("data-view") for frame in (first, second)]
    assert views == ["positions", "embedding"]
    for element in page.locator(".jp-OutputArea iframe").element_handles():
        element.content_frame().wait_for_function(
            "Math.abs(innerHeight - document.body.offsetHeight - 1) < 1"
        )
    page.close()
