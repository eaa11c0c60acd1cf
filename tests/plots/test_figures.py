import dataclasses
import gc
import io
import weakref
from pathlib import Path

import matplotlib
import nbclient
import nbformat
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

from keras_transformer.errors import InputError
from keras_transformer.plots import (
    fonts,
    plot_architecture,
    plot_curves,
    plot_head,
    plot_heads,
    plot_mask,
    plot_positions,
)

# A missing glyph and a layout that does not fit are both warnings.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HISTORY = [
    {"step": 10, "loss": 5.0},
    {"step": 20, "loss": 4.0, "valid_loss": 3.5, "valid_bleu": 12.0},
]
FIGURES = {
    "head": plot_head,
    "heads": plot_heads,
    "mask": lambda _: plot_mask(np.tri(3)),
    "positions": lambda _: plot_positions(np.eye(4)),
    "curves": lambda _: plot_curves(HISTORY),
}


def texts(labels):
    return [label.get_text() for label in labels]


def cells(ax):
    return ax.images[0].get_array()


@pytest.fixture
def fresh_machine(monkeypatch):
    """Leave only the fonts that come with matplotlib and with this package."""
    own = Path(matplotlib.get_data_path())
    kept = [f for f in font_manager.fontManager.ttflist if own in Path(f.fname).parents]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", kept)
    caches = (fonts._bundled_families, fonts._family_of)
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


@pytest.mark.parametrize("name", FIGURES)
def test_figures_are_labelled_and_leave_nothing_behind(name, attention):
    settings = matplotlib.rcParams.copy()
    figure = FIGURES[name](attention)
    assert figure._repr_png_().startswith(b"\x89PNG")
    labelled = [
        bool(ax.get_xlabel() and ax.get_ylabel()) for ax in figure.axes if ax.images or ax.lines
    ]
    assert labelled and all(labelled)
    assert dict.items(matplotlib.rcParams) == dict.items(settings)
    alive = weakref.ref(figure)
    del figure
    gc.collect()
    assert alive() is None


def test_a_head_is_drawn_query_by_key(attention):
    ax = plot_head(attention, layer=0, head=-1).axes[0]
    np.testing.assert_array_equal(cells(ax), attention.cross[0, 2])
    assert texts(ax.get_xticklabels()) == attention.source_tokens
    assert texts(ax.get_yticklabels()) == attention.target_tokens
    assert ax.get_title() == "Cross-attention\nlayer 0, head 2"


def test_no_head_means_their_mean(attention):
    ax = plot_head(attention, "encoder", head=None).axes[0]
    np.testing.assert_allclose(cells(ax), attention.encoder[1].mean(axis=0))


def test_the_future_is_greyed_out_unless_the_mask_leaks(attention):
    ax = plot_head(attention, "decoder").axes[0]
    assert texts(ax.get_xticklabels()) == ["<s>", "一只", "狗", "在", "跑"]
    np.testing.assert_array_equal(~cells(ax).mask, np.tri(5))
    leaky = dataclasses.replace(attention, decoder=np.full((2, 3, 5, 5), 0.2))
    assert cells(plot_head(leaky, "decoder").axes[0]).count() == 25


def test_heads_go_on_the_callers_axes_with_one_scale(attention):
    figure = Figure()
    axes = figure.subplots(2, 2)
    assert plot_heads(attention, axes=axes) is figure
    for head, ax in enumerate(axes.flat[:3]):
        np.testing.assert_array_equal(cells(ax), attention.cross[1, head])
        assert ax.images[0].get_clim() == (0, attention.cross[1].max())


def test_a_padding_mask_is_repeated_for_each_query():
    ax = Figure().subplots()
    plot_mask([[[True, True, False]]], ["a", "b"], ["x", "y", "<pad>"], ax=ax)
    assert cells(ax).tolist() == [[True, True, False]] * 2
    assert texts(ax.get_xticklabels()) == ["x", "y", "<pad>"]


def test_positions_run_down_the_page_with_zero_in_the_middle_of_the_scale():
    table = np.arange(6.0).reshape(2, 3)
    ax = plot_positions(table).axes[0]
    np.testing.assert_array_equal(cells(ax), table)
    assert (ax.get_ylabel(), ax.images[0].get_clim()) == ("Position", (-5, 5))


def test_curves_skip_the_rows_that_were_not_validated():
    loss, bleu = plot_curves(HISTORY).axes
    points = [line.get_xydata().tolist() for line in [*loss.lines, *bleu.lines]]
    assert points == [[[10, 5], [20, 4]], [[20, 3.5]], [[20, 12]]]


def test_one_row_without_validation_is_one_dot():
    [ax] = plot_curves(HISTORY[:1]).axes
    assert [line.get_marker() for line in ax.lines] == ["o"]


def test_chinese_is_drawn_and_what_no_font_has_is_named(fresh_machine, make_attention):
    tokens = ["你好", "🦜 1/4", "ก", "\u0378", "\n", "x" * 100]
    figure = plot_head(make_attention(tokens, tokens))
    figure.savefig(io.BytesIO())
    labels = figure.axes[0].get_xticklabels()
    assert texts(labels)[:5] == ["你好", "[parrot] 1/4", "[ko kai]", "[U+0378]", "[U+000A]"]
    assert texts(labels)[5] == "x" * 21 + "…" + "x" * 6
    assert "Noto Sans CJK SC" in labels[0].get_fontfamily()


def test_other_installed_fonts_are_used(fresh_machine):
    labels, families = fonts.drawable(["\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}"])
    assert labels == ["\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}"]
    assert families[-1].startswith("STIX")


def test_markup_stays_text(make_attention, awkward_tokens):
    attention = make_attention(awkward_tokens, awkward_tokens)
    for figure in (plot_head(attention), plot_mask(np.tri(6), awkward_tokens, awkward_tokens)):
        figure.savefig(io.BytesIO())  # As mathematics, "$x^$" would raise.
        assert texts(figure.axes[0].get_yticklabels()) == awkward_tokens


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda a: plot_head(a, "self"), "encoder, decoder, cross"),
        (lambda a: plot_head(a, layer=2), "no layer 2. Choose from 0 to 1"),
        (lambda a: plot_head(a, head=-4), "no head -4. Choose from 0 to 2"),
        (lambda a: plot_heads(a, axes=Figure().subplots(2)), "needs 3 axes but got 2"),
        (lambda _: plot_mask(np.ones((2, 3, 3))), r"\(queries, keys\)"),
        (lambda _: plot_mask([[0, -1e9]]), "mask == 0"),
        (lambda _: plot_mask(np.tri(3), key_tokens=["a"]), "1 labels for 3"),
        (lambda _: plot_positions([1, 2]), r"\(length, d_model\)"),
        (lambda _: plot_curves([]), "empty"),
        (lambda _: plot_curves([{"loss": 1}]), '"step" and "loss"'),
    ],
)
def test_bad_input_is_explained(attention, draw, message):
    with pytest.raises(InputError, match=message):
        draw(attention)


def test_jupyter_shows_each_picture_once_with_or_without_pyplot():
    sources = [
        "from keras_transformer.plots import *; one = [[[[1]]]]; plot_mask(one)",
        "import matplotlib.pyplot as plt; plt.close(plt.figure()); plot_mask(one)",
        "Attention(['</s>'], ['</s>'], one, one, one)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.NotebookClient(notebook, timeout=120).execute()
    shown = [
        [kind for output in cell.outputs for kind in output.get("data", ()) if kind != "text/plain"]
        for cell in notebook.cells
    ]
    assert shown == [["image/png"], ["image/png"], ["text/html"]]


def test_figure_1_lights_only_the_parts_that_are_named():
    def lit(*parts):
        [ax] = plot_architecture(*parts).axes
        boxes = [patch for patch in ax.patches if patch.get_zorder() == 3]
        coloured = [box for box in boxes if box.get_facecolor() != (1, 1, 1, 1)]
        return [
            text.get_text()
            for text in ax.texts
            if any(box.get_bbox().contains(*text.get_position()) for box in coloured)
        ]

    assert len(lit()) == 16
    assert lit("masked_attention", "output") == ["Masked self-attention", "Linear", "Softmax"]
    assert lit("encoder") == ["Self-attention", "Add & Norm", "Feed-forward", "Add & Norm"]
    with pytest.raises(InputError, match="feed_forward"):
        plot_architecture("ffn")
