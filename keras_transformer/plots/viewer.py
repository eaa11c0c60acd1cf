"""Wrap the viewer's script, its style and one translation's weights into a page."""

import html
import json
from importlib import resources
from string import Template

from keras_transformer.plots.attention_weights import AttentionWeights


def viewer_html(attention: AttentionWeights) -> str:
    """Give the interactive viewer as one HTML page that needs nothing from the network."""
    # With no "<" left in the data, no token can close the script or open a comment in it.
    data = json.dumps(attention.to_dict(), separators=(",", ":")).replace("<", r"\u003c")
    page = Template(_read("viewer.html"))
    return page.substitute(style=_read("viewer.css"), script=_read("viewer.js"), data=data)


def viewer_frame(attention: AttentionWeights) -> str:
    """Give the page in a frame, which keeps a notebook's styles and keyboard shortcuts out."""
    return (
        '<iframe title="Attention viewer" style="width: 100%; height: 640px; border: 0" '
        f'srcdoc="{html.escape(viewer_html(attention))}"></iframe>'
    )


def _read(name: str) -> str:
    return resources.files("keras_transformer.plots").joinpath(name).read_text(encoding="utf-8")
