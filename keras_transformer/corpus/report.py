"""What was read and what training would drop, as plain text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import median_low

from keras_transformer.corpus.cleaning import REASONS, Cleaned
from keras_transformer.errors import printable
from keras_transformer.formats.pairs import Corpus, Pair, split_question

SHOWN_PAIRS = 3
SHOWN_CHARACTERS = 100
SHOWN_DAMAGE = 10
_PARTS = {
    "translate": ("Source", "Target"),
    "summarize": ("Document", "Summary"),
    "answer": ("Question", "Context", "Answer"),
}


def summary(corpus: Corpus, cleaned: Cleaned) -> str:
    """A few lines from which a user can tell whether their corpus was understood."""
    translating = corpus.task == "translate"
    direction = f"{corpus.source_lang or 'source'} -> {corpus.target_lang or 'target'}"
    if not translating:
        labelled = corpus.source_lang or corpus.target_lang
        direction = f"{corpus.task}, {direction}" if labelled else corpus.task
    if corpus.simplified:
        direction += ", in Simplified characters"
    most = max(map(len, corpus.references), default=1)
    dropped = {"blank": corpus.blank, "damaged": len(corpus.damaged), **cleaned.dropped}
    counts = sum(cleaned.counts, Counter())
    facts = [
        ("Corpus", corpus.name),
        ("Format", corpus.format),
        ("Not read", f"Files: {', '.join(corpus.passed_over)}" if corpus.passed_over else None),
        ("Encoding", corpus.encoding),
        ("Columns", corpus.layout),
        ("Direction" if translating else "Task", direction),
        ("Pairs", f"{len(corpus):,} read, {len(cleaned.pairs):,} kept"),
        ("Split", _split(counts)),
        ("Dropped", _reasons(dropped) or "none"),
        *(("Warning", notice) for notice in notices(corpus)),
        *((name, _lengths(corpus, part)) for part, name in enumerate(_PARTS[corpus.task])),
        ("References", f"up to {most:,} for each pair" if most > 1 else None),
    ]
    for index, pair in enumerate(corpus[:SHOWN_PAIRS]):
        place = f"{(corpus.part_of(index) or corpus).place_name.capitalize()} {corpus.place(index)}"
        for part, text in enumerate(_parts(pair, corpus.task)):
            shown = text if translating else " ".join(text.split())
            facts.append(("" if part else place, _shortened(shown)))
    lines = [f"{label:<10} {value}" for label, value in facts if value]
    return "\n".join(map(printable, [*_files(corpus, cleaned), *lines]))


def notices(corpus: Corpus) -> list[str]:
    """What could not be read, or was guessed. A command that prints no summary warns of these."""
    of = "" if corpus.parts else f"{corpus.name}, "
    found = [f"Left out {of}{unit}." for unit in corpus.damaged[:SHOWN_DAMAGE]]
    if len(corpus.damaged) > SHOWN_DAMAGE:
        found.append(f"Left out {len(corpus.damaged) - SHOWN_DAMAGE:,} more damaged units.")
    found += [f"Skipped {error}" for error in corpus.skipped]
    found += [
        f"{x}. If that is wrong, give --encoding or save it as UTF-8." for x in corpus.guessed
    ]
    if names := corpus.unlabelled:
        more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        found.append(
            f"No language is named in {names[0]}{more}, so the first side is taken for "
            f"{corpus.source_lang or 'the source'} and the second for "
            f"{corpus.target_lang or 'the target'}. If that is wrong, name the languages in a "
            "header or in the file's name, or leave the file out."
        )
    return list(map(printable, found))


def _files(corpus: Corpus, cleaned: Cleaned) -> Iterator[str]:
    """A line for each file. They come first, so that the totals do not scroll away."""
    if len(corpus.parts) != len(cleaned.counts) or not corpus.parts:
        return
    yield f"{'Read':>9} {'Kept':>9}  File"
    for part, count in zip(corpus.parts, cleaned.counts, strict=True):
        dropped = {"blank": part.blank, "damaged": part.damaged} | {r: count[r] for r in REASONS}
        notes = [
            f"weight {part.weight:g}" if part.weight != 1 else "",
            (split := _split(count)) and f"split {split}",
            (reasons := _reasons(dropped)) and f"dropped {reasons}",
        ]
        remark = f": {'; '.join(filter(None, notes))}" if any(notes) else ""
        yield f"{len(part.pairs):>9,} {count['kept']:>9,}  {part.name}{remark}"
    yield ""


def _reasons(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count)


def _split(counts: Counter[str]) -> str:
    if not (paragraphs := counts["paragraphs"]):
        return ""
    plural = "s" * (paragraphs > 1)
    return f"{paragraphs:,} paragraph{plural} into {counts['sentences']:,} sentence pairs"


def _parts(pair: Pair, task: str) -> tuple[str, ...]:
    return (*split_question(pair[0]), pair[1]) if task == "answer" else pair


def _lengths(corpus: Corpus, part: int) -> str:
    lengths = [len(_parts(pair, corpus.task)[part]) for pair in corpus] or [0]
    return f"{min(lengths):,} to {max(lengths):,} characters, median {median_low(lengths):,}"


def _shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 3] + "..."
