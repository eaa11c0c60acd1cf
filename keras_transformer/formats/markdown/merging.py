"""Putting the headings of an earlier translation into a Markdown page."""

from collections.abc import Sequence

from keras_transformer.formats.blocks import TEXT, Block, Prose
from keras_transformer.formats.markdown.document import MarkdownDocument


class MarkdownProse(Prose):
    def carried(self, old: Prose, kept: Sequence[Block], new: Sequence[Block]) -> str | None:
        """Links follow the source. So a corrected heading gets the id that its source has now."""
        assert isinstance(self.document, MarkdownDocument)
        text = super().carried(old, kept, new)
        if text and len(kept) == len(new) == 1 and kept[0].kind == TEXT:
            return text + self.document.headings.anchors(new[0].start, text)
        return text
