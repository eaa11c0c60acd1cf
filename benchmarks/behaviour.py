"""Whether meaning survives: `python -m benchmarks.behaviour [--engine ENGINE] [EN_ZH ZH_EN]`.

The cases are model-written and must never be trained on. Those of behaviour.tsv are for reporting.
To look at failures, or to choose a recipe, give `--split valid`, for behaviour_valid.tsv.
"""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import keras_transformer as kt

SHORTHAND = {
    "<不>": "(?:不(?!同|久|错|断|少)|没|未(?!来)|无(?!论|线)|(?<![特分区识类级性告])别(?!人|的)"
    "|勿|禁|非(?!常)|莫|否|拒绝|避免)",
    "<not>": r"(?:\b(?:not|no|never|none|nobody|nothing|neither|nor|without|cannot|unable"
    r"|forbid\w*|prohibit\w*|fail\w*|avoid)\b|n['’]t)",
    "<早>": "(?:上午|早|晨)",
    "<晚>": "(?:下午|晚|夜|午后)",
    "<am>": r"(?:(?<![a-z])a\.m|\d ?am\b|morning)",
    "<pm>": r"(?:(?<![a-z])p\.?m\b|afternoon|evening|night)",
    "<yuan>": r"(?:yuan|RMB|CNY|renminbi|[¥￥])",
    "<$>": r"(?:\$|dollar|\bNT)",
}
ENGLISH = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
NUMERALS = (
    dict(zip(ENGLISH.split(), [*range(20), *range(20, 100, 10)], strict=True))
    | dict(zip("零一二三四五六七八九两", [*range(10), 2], strict=True))
    | {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
    | {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
)
WORD = "|".join(rf"\b{word}\b" if word.isascii() else word for word in NUMERALS)
DIGITS = r"\d+(?:,\d{3})*(?:\.\d+)?"


def amounts(text: str) -> set[float]:
    """The value of every number, be it in digits, words, characters or a mixture."""
    found = set()
    number = rf"(?:{DIGITS}|{WORD})(?:(?:[ -]| and )?(?:{WORD})|(?<=[万亿]){DIGITS})*"
    for run in re.findall(number, text.lower().replace("千克", "kg").replace("千米", "km")):
        parts: list[float] = []
        for token in re.findall(f"{DIGITS}|{WORD}", run):
            value = NUMERALS[token] if token in NUMERALS else float(token.replace(",", ""))
            if token == "十" or (token in NUMERALS and value >= 100):
                smaller = 0.0
                while parts and parts[-1] < value:
                    smaller += parts.pop()
                value *= smaller or 1
            parts.append(value)
        found.add(round(sum(parts), 3))
    return found


def has(term: str, text: str) -> bool:
    if term.startswith("="):
        return any(float(value) in amounts(text) for value in term[1:].split("|"))
    for short, pattern in SHORTHAND.items():
        term = term.replace(short, pattern)
    return bool(re.search(term, text, re.IGNORECASE))


class Case(NamedTuple):
    direction: str
    kind: str
    source: str
    reference: str
    must: str
    must_not: str = ""

    def accepts(self, text: str) -> bool:
        forbidden = self.must_not and has(self.must_not, text)
        return not forbidden and all(has(term, text) for term in self.must.split(" & "))


FILES = {"test": "behaviour.tsv", "valid": "behaviour_valid.tsv"}


def read_cases(split: str) -> list[Case]:
    lines = Path(__file__).with_name(FILES[split]).read_text("utf-8").splitlines()
    cases = [Case(*line.split("\t")) for line in lines if not line.startswith("#")]
    if broken := [case.reference for case in cases if not case.accepts(case.reference)]:
        sys.exit("These references fail their own patterns:\n" + "\n".join(broken))
    return cases


def compare(models: dict[str, str], engine: str | None, split: str, show: bool) -> None:
    every = read_cases(split)
    kinds: dict[str, list[tuple[bool, bool, bool]]] = defaultdict(list)
    totals: dict[str, list[tuple[bool, bool, bool]]] = defaultdict(list)
    for direction, model in models.items():
        cases = [case for case in every if case.direction == direction]
        sources = [case.source for case in cases]
        translator = kt.load(model, engine=engine)
        outputs = translator.paragraphs(sources), translator.alternatives(sources)
        for case, ours, (bare, *_) in zip(cases, *outputs, strict=True):
            right = case.accepts(ours.text)
            marks = right, not right and not ours.warnings, case.accepts(bare.text)
            kinds[case.kind].append(marks)
            totals[f"All {direction}"].append(marks)
            if show:
                row = case.source, right, ours.text, len(ours.warnings), marks[2], bare.text
                print(*row, sep="\t", file=sys.stderr)
    totals["**All**"] = [marks for rows in kinds.values() for marks in rows]
    print("| Kind | Cases | Right through `translate` | Wrong, no warning | Right, bare model |")
    print("|---|--:|--:|--:|--:|")
    for name, rows in (kinds | totals).items():
        shares = (f"{sum(column) / len(rows):.0%}" for column in zip(*rows, strict=True))
        print(f"| {name} | {len(rows)} | {' | '.join(shares)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("en_zh", nargs="?", default="en-zh")
    parser.add_argument("zh_en", nargs="?", default="zh-en")
    parser.add_argument("--engine")
    parser.add_argument("--split", choices=FILES, default="test")
    parser.add_argument("--show", action="store_true", help="list every output on standard error")
    args = parser.parse_args()
    compare({"en-zh": args.en_zh, "zh-en": args.zh_en}, args.engine, args.split, args.show)
