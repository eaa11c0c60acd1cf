"""One translation's attention, able to draw itself."""

from pathlib import Path

from keras_transformer.errors import InputError
from keras_transformer.plots.attention_weights import AttentionWeights
from keras_transformer.plots.heads import plot_heads
from keras_transformer.plots.viewer import framed, viewer_html


class Attention(AttentionWeights):
    """Where each token looked: `source_tokens`, `target_tokens`, and the three arrays of weights
    that `AttentionWeights` describes. A notebook shows it as the interactive viewer."""

    def save(self, path: str | Path) -> None:
        """Write the viewer (.html), or the last layer's cross-attention heads (.png or .svg)."""
        path = Path(path)
        suffix = path.suffix.lower()
        if suffix not in (".html", ".png", ".svg"):
            raise InputError(f"Cannot tell what to write to {path}. End it in .html, .png or .svg.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if suffix == ".html":
                path.write_text(viewer_html(self), encoding="utf-8")
            else:
                plot_heads(self).savefig(path, dpi=150)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another place."
            ) from error

    def __repr__(self) -> str:
        layers, heads = self.cross.shape[:2]
        return f"<Attention {self.source_tokens} -> {self.target_tokens}, {layers=}, {heads=}>"

    def _repr_html_(self) -> str:
        return framed(viewer_html(self), "Attention viewer")
