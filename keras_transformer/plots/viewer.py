"""Wrap the viewer's script, its style and one translation's weights into a page."""

import html
import json
from importlib import resources
from string import Template
from typing import Any

from keras_transformer.plots.attention_weights import AttentionWeights


def viewer_html(attention: AttentionWeights) -> str:
    """Give the interactive viewer as one HTML page that needs nothing from the network."""
    page, data = Template(read_asset("viewer.html")), script_json(attention.to_dict())
    return page.substitute(
        style=read_asset("viewer.css"), script=read_asset("viewer.js"), data=data
    )


def script_json(data: Any) -> str:
    """With no "<" left in the data, no token can close its script or open a comment in it."""
    return json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")


def framed(page: str, title: str) -> str:
    """Give a page in a frame, which keeps a notebook's styles and keyboard shortcuts out."""
    return (
        f'<iframe title="{title}" style="width: 100%; height: 640px; border: 0" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )


def read_asset(name: str) -> str:
    return resources.files("keras_transformer.plots").joinpath(name).read_text(encoding="utf-8")
