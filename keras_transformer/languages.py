"""Languages: their codes and names as people write them, their scripts, and Chinese's two."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from fontTools.unicodedata import script, script_horizontal_direction, script_name

from keras_transformer.errors import InputError, OtherLanguages

Languages = tuple[str | None, str | None]  # (source, target); None where it is not known.
LANGUAGE_TOKEN = re.compile(">>[^<]*<<")  # Such as >>cmn_Hans<<. It tells Marian what to write.
FLAGS = ("--source-lang", "--target-lang")

_CODE = re.compile(r"[a-z]{2,3}([-_]([a-z]{2,4}|\d{3})){0,2}", re.IGNORECASE)
_GETTEXT_SCRIPTS = {"latin": "-Latn", "Latn": "-Latn", "cyrillic": "-Cyrl"}
_CHINESE_SCRIPTS = {"Hans": "simplifi|简|簡", "Hant": "tradition|繁"}


@lru_cache(maxsize=4096)
def language_tag(label: str) -> str | None:
    """The standard tag for a code or a name ("zh_cn", "deu", "German", "中文"), or None."""
    import langcodes

    label, _, variant = label.strip().partition("@")  # Gettext writes "sr@latin", "ca@valencia".
    if variant in _GETTEXT_SCRIPTS and label.isalpha():
        label += _GETTEXT_SCRIPTS[variant]
    if _CODE.fullmatch(label) and langcodes.tag_is_valid(label):
        return langcodes.standardize_tag(label, macro=True)
    try:
        tag = langcodes.find(label).language
    except LookupError:
        return None
    tag = tag and langcodes.standardize_tag(tag, macro=True)
    for code, pattern in _CHINESE_SCRIPTS.items():
        if tag == "zh" and re.search(pattern, label, re.IGNORECASE):
            return f"zh-{code}"
    return tag


def common_language(label: str) -> str | None:
    """Like `language_tag`, for text that may be no language at all, such as a file's extension.

    Most short words are the code or the name of some small language ("tok", "raw", "Tom"), so
    this accepts only the languages that have a two-letter code, and Cantonese and Filipino.
    """
    tag = None if label.lower() == "src" else language_tag(label)  # An old code for Sardinian.
    return tag if tag and re.match(r"([a-z]{2}|yue|fil)(-|$)", tag) else None


def closeness(asked: str | None, found: str | None) -> int:
    """How well a language in a file answers to the one asked for, from 0 (not at all) to 3."""
    import langcodes

    if not asked or not found:
        return 0
    if asked.casefold() == found.casefold():
        return 3
    tags = [tag for tag in (language_tag(asked), language_tag(found)) if tag]
    if len(tags) < 2 or tags[0].split("-")[0] != tags[1].split("-")[0]:
        return 0
    if tags[0] == tags[1]:
        return 2
    # "zh" answers to any Chinese and "en-GB" to "en-US", but "zh-CN" does not to "zh-TW".
    scripts = {langcodes.get(tag).maximize().script for tag in tags}
    return int(len(scripts) == 1 or any("-" not in tag for tag in tags))


def preference(asked: str | None, offered: str | None) -> int:
    """As `closeness`, but "zh" prefers "zh-Hans", its usual script, to a tag that names none."""
    import langcodes

    if not (close := closeness(asked, offered)) or not (tag := language_tag(str(asked))):
        return close
    usual = langcodes.get(tag).maximize()
    return 4 if language_tag(str(offered)) == f"{usual.language}-{usual.script}" else close


@lru_cache(maxsize=4096)
def written_language(label: str) -> str:
    """A language with its script, and no region: "zh-Hans" for "zh_CN", "de-Latn" for "de"."""
    import langcodes

    if not (tag := language_tag(label)):
        return label
    return f"{tag.partition('-')[0]}-{langcodes.get(tag).maximize().script}"


def with_region(lang: str | None, asked: str | None) -> str | None:
    """For "zh" and "zh_CN" it is "zh-CN". Never "zh-TW", which would promise other characters."""
    tag = language_tag(asked) if asked else None
    if lang and tag and re.search(r"-([A-Z]{2}|\d{3})$", tag):
        return tag if written_language(tag) == written_language(lang) else lang
    return lang


def is_right_to_left(label: str) -> bool:
    return script_horizontal_direction(written_language(label).rpartition("-")[2], "LTR") == "RTL"


def closest(scores: Sequence[int]) -> list[int]:
    """Where the highest closeness is: one place, several if they tie, none if nothing matches."""
    best = max(scores, default=0)
    return [index for index, score in enumerate(scores) if score == best > 0]


def choose_two(name: str, choices: Sequence[str], asked: Languages) -> tuple[int, int]:
    """Which of a file's languages are the source and the target. It never guesses."""
    vocabulary = f"The choices are: {', '.join(map(repr, choices[:40]))}."
    sides: list[int | None] = [None, None]
    for side, flag in enumerate(FLAGS):
        if asked[side]:
            best = closest([closeness(asked[side], choice) for choice in choices])
            if len(best) != 1:
                problem = "more than one language" if best else "no language"
                error = InputError if best else OtherLanguages
                raise error(f"{name} has {problem} for {flag} {asked[side]}. {vocabulary}")
            sides[side] = best[0]
    if sides[0] is not None and sides[0] == sides[1]:
        raise InputError(f"{name}: the source and the target are the same language. {vocabulary}")
    free = [i for i in range(len(choices)) if i not in sides]
    if None in sides and len(free) != sides.count(None):
        raise InputError(f"{name}: choose two with --source-lang and --target-lang. {vocabulary}")
    source, target = (free.pop(0) if side is None else side for side in sides)
    return source, target


def runs_backwards(found: Languages, asked: Languages) -> bool:
    """Whether the languages asked for are those of a two-sided corpus, the other way round."""
    return sum(map(closeness, asked, found[::-1])) > sum(map(closeness, asked, found))


def usual_scripts(texts: Iterable[str], least_share: float = 0.02) -> list[str]:
    """The most used first."""
    sizes = _sizes("".join(texts))
    return [name for name, size in sizes.most_common() if size >= least_share * sizes.total()]


def scripts_taught(texts: Sequence[str]) -> list[str]:
    """Latin names and code in Chinese sentences, however many, do not teach a model English."""
    usual = usual_scripts(texts)
    latin = sum(usual_scripts([text], least_share=0.9) == ["Latin"] for text in texts)
    if latin >= 0.02 * len(texts):
        return usual
    return [name for name in usual if name != "Latin" or name == usual[0]]


def unknown_script(text: str, known: Collection[str]) -> str | None:
    """If most of the text is in scripts other than the `known` ones, the chief of those."""
    sizes = _sizes(text)
    others = Counter({name: size for name, size in sizes.items() if name not in known})
    return others.most_common(1)[0][0] if 2 * others.total() > sizes.total() else None


def language_chances(text: str) -> dict[str, float]:
    """How likely the text is to be in each language, by its two-letter code."""
    return {code: float(chance) for code, chance in _identifier().rank(text)}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_name(label: str) -> str:
    import langcodes

    return langcodes.get(tag).display_name() if (tag := language_tag(label)) else label


def script_sizes(text: str) -> Counter[str]:
    """Bytes of letters by script code. A Chinese character says about as much as three letters."""
    sizes: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if code := _script_of(character):
            sizes[code] += count * len(character.encode())
    return sizes


def _sizes(text: str) -> Counter[str]:
    """The same by name."""
    sizes = Counter({script_name(code): size for code, size in script_sizes(text).items()})
    del sizes["Common"]  # Such as the mark that lengthens a vowel in both Japanese syllabaries.
    return sizes


@lru_cache(maxsize=10_000)
def _script_of(character: str) -> str | None:
    return script(character) if character.isalpha() else None


if TYPE_CHECKING:
    import opencc

# Mandarin, Cantonese, Wu, Min Nan, Hakka, Gan and Literary Chinese, beside Chinese as a whole.
_CHINESE = {"zh", "cmn", "yue", "wuu", "nan", "hak", "gan", "lzh"}
# The blocks of Han characters: the basic plane's, the compatibility forms, and planes 2 and 3.
_BLOCKS = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x33480))
HAN = re.compile("[\u4e00-\u9fff]")  # The block that has all everyday characters.
_PRONOUNS = str.maketrans("妳牠祂衪", "你它他他")


def is_chinese(lang: str | None) -> bool:
    """Whether a code or a name, such as "zh-CN", "cmn_Hans" or "中文", stands for Chinese."""
    tag = language_tag(lang) if lang else None
    return tag is not None and tag.split("-")[0] in _CHINESE


def to_simplified(text: str) -> str:
    """The text in Simplified characters. Other scripts pass through unchanged."""
    return text if text.isascii() else _converter().convert(text)


def wants_traditional(asked: str | None, written: str | None) -> bool:
    """Whether Traditional Chinese is asked of a model that writes Simplified."""
    if not (asked and written) or asked == written:
        return False
    return (written_language(asked), written_language(written)) == ("zh-Hant", "zh-Hans")


def to_traditional(text: str, lang: str) -> str:
    """In the characters of Hong Kong and Macau if `lang` names either, or else in Taiwan's."""
    rules = "s2hk" if (language_tag(lang) or "").endswith(("-HK", "-MO")) else "s2tw"
    return text if text.isascii() else _converter(rules).convert(text)


def in_mainland_spelling(text: str) -> str:
    """As `to_simplified`, which leaves Taiwan's 著 for 着, 甚么 for 什么, and pronouns like 妳."""
    if "著" in text:  # Only by its Traditional neighbours is it known where 著 is right.
        text = _converter("tw2s").convert(_converter("s2t").convert(text))
    return to_simplified(text).replace("甚么", "什么").translate(_PRONOUNS)


def simplification_rules() -> dict[str, str]:
    """What OpenCC makes of each character that it changes when the character stands alone."""
    characters = [chr(code) for code in chain(*_BLOCKS)]
    converted = to_simplified("\n".join(characters)).split("\n")
    return {old: new for old, new in zip(characters, converted, strict=True) if old != new}


@cache
def _converter(rules: str = "t2s") -> "opencc.OpenCC":
    import opencc

    return opencc.OpenCC(rules)
