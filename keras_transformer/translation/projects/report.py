"""What a run did with each file and each kind of segment."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

_SHOWN = 5  # Names, of each suffix.


@dataclass
class FileReport:
    """The counts are of segments: paragraphs, messages, cells or sentences of subtitles."""

    translated: int = 0
    kept: int = 0  # As the output had them already, or as the input had them translated.
    reused: int = 0  # From the memory.
    to_check: int = 0
    warnings: list[str] = field(default_factory=list)  # Each opens with its file and place.
    files: list[Path] = field(default_factory=list)  # The translations, new or up to date.
    written: list[Path] = field(default_factory=list)  # All that this run changed.
    left: list[Path] = field(default_factory=list)  # Not updated, for the sake of their edits.
    not_translated: list[Path] = field(default_factory=list)  # A folder's other files.
    copied: int = 0  # Those of them that the output has as they are.

    def __str__(self) -> str:
        return (
            f"Segments: {self.translated:,} translated, {self.kept:,} kept, "
            f"{self.reused:,} reused, {self.to_check:,} to be checked."
        )

    def summary(self, out: Path) -> list[str]:
        lines = [f"Not translated: {named(self.not_translated)}."] if self.not_translated else []
        if self.left:
            lines.append(f"Left as they are, to keep their edits: {named(self.left)}.")
        if not self.written:
            return [
                *lines,
                f"{'Nothing was written' if self.left else f'{out} is up to date'}. {self}",
            ]
        count = len(self.written)
        what = f"{count:,} file{'s' * (count > 1)} in {out}" if out.is_dir() else out
        return [*lines, f"Wrote {what}. {self}", *self.why_nothing()]

    def why_nothing(self) -> list[str]:
        """A sentence on why nothing was translated, or none if something was."""
        if self.translated + self.reused:
            return []
        cause = "Every entry already has a translation" if self.kept else "No text was found"
        return [f"{cause}, so nothing was translated."]


def named(paths: list[Path]) -> str:
    """A few of each suffix, so that one PDF is not lost among a thousand pictures."""
    by_suffix = defaultdict(list)
    for path in paths:
        by_suffix[path.suffix.lower()].append(str(path))
    return ", ".join(
        ", ".join(names[:_SHOWN])
        + (f" and {len(names) - _SHOWN:,} more {suffix or 'such'} files" * (len(names) > _SHOWN))
        for suffix, names in by_suffix.items()
    )
