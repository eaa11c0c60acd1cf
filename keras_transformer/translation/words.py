"""Each language's own words, from words.toml."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from keras_transformer.languages import is_chinese, language_tag


@lru_cache(64)
def words_of(lang: str | None) -> dict[str, Any]:
    """Empty for a language that is unknown, or not covered."""
    code = "zh" if is_chinese(lang) else (language_tag(lang or "") or "").partition("-")[0]
    return _all().get(code, {})


@lru_cache(512)
def pattern_of(lang: str | None, key: str) -> re.Pattern[str]:
    """One that the language lacks matches nothing."""
    return re.compile(words_of(lang).get(key, "(?!)"), re.IGNORECASE)


@cache
def _all() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
