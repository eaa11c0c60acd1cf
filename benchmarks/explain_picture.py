"""The READMEs' pictures of `explain`, in Chromium: `python -m benchmarks.explain_picture`."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import keras_transformer as kt


def draw(text: str, out: Path) -> None:
    html = kt.load("en-zh").explain(text).to_html()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for locale, name in (("en", "explain.png"), ("zh", "explain.zh.png")):
            tab = browser.new_page(viewport={"width": 1100, "height": 720}, locale=locale)
            tab.set_content(html)
            tab.click(".box.self")
            tab.click("nav .next")
            scores = tab.locator(".grid .cells > span")
            values = [float(each.replace("−", "-")) for each in scores.all_inner_texts()]
            scores.nth(values.index(max(values))).click()
            tab.screenshot(path=out / name, full_page=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", default="Why do we work?")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs/images")
    draw(**vars(parser.parse_args()))
