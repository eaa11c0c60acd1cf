"""Placeholders, such as %s and {name}, which a translation of software text must keep."""

import re
from collections import Counter

_PLACEHOLDER = re.compile(
    r"""
    %%                                                      # A plain per cent sign.
    | %(?:\d+\$|\(\w+\))?[-+0#]?\d*(?:\.\d+)?l{0,2}[sSdiufgxr@]   # %s, %1$s, %(name)d, %.2f
    | \{\{\s*[\w.]+\s*\}\}                                  # {{ name }}
    | \$?\{\s*\$?[\w.-]*(?:![rsa])?(?::[^{}\s]{0,20})?\s*\}  # {}, {0}, {name:>4}, { $name }, ${x}
    """,
    re.VERBOSE | re.ASCII,
)


def missing_placeholders(source: str, translation: str) -> list[str]:
    lost = Counter(_PLACEHOLDER.findall(source)) - Counter(_PLACEHOLDER.findall(translation))
    return [placeholder for placeholder in lost if placeholder != "%%"]
