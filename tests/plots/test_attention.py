import dataclasses
import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from keras_transformer.errors import InputError
from keras_transformer.plots import Attention, viewer_html


def test_the_decoder_reads_its_output_shifted_right(attention):
    _, queries, keys = attention.select("decoder")
    assert queries == ["一只", "狗", "在", "跑", "</s>"]
    assert keys == ["<s>", "一只", "狗", "在", "跑"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source_tokens": ["A", "</s>"]}, r"encoder .* \(2, 3, 4, 4\).*heads, 2, 2\)"),
        ({"target_tokens": []}, "one or more strings"),
        ({"source_tokens": [5, 6, 7, 2]}, "one or more strings"),
        ({"cross": np.ones((2, 3, 4, 5))}, r"cross .*heads, 5, 4\)"),
        ({"cross": np.ones((1, 2, 3, 5, 4))}, "batch axis"),
        ({"cross": np.ones((1, 3, 5, 4))}, "same decoder"),
        ({"encoder": np.ones((0, 3, 4, 4))}, "encoder"),
        ({"decoder": np.full((2, 3, 5, 5), np.nan)}, "NaN"),
    ],
)
def test_weights_must_agree_with_the_tokens(attention, change, message):
    with pytest.raises(InputError, match=message):
        dataclasses.replace(attention, **change)


def test_the_dict_is_short_json_that_rebuilds_the_attention(attention):
    data = json.loads(json.dumps(attention.to_dict()))
    assert max(len(str(weight)) for weight in np.ravel(data["cross"]).tolist()) == len("0.123")
    rebuilt = Attention(**data)
    assert rebuilt.target_tokens == attention.target_tokens
    for kind in ("encoder", "decoder", "cross"):
        np.testing.assert_allclose(getattr(rebuilt, kind), getattr(attention, kind), atol=5.1e-4)


def test_save_goes_by_the_suffix_in_any_case(make_attention, tmp_path):
    attention = make_attention(["--><&", "</s>"], ["狗", "</s>"], heads=1)
    for name in ("a.HTML", "a.Png", "new/a.svg"):
        attention.save(str(tmp_path / name))
    assert (tmp_path / "a.HTML").read_text(encoding="utf-8") == viewer_html(attention)
    assert (tmp_path / "a.Png").read_bytes().startswith(b"\x89PNG")
    assert ElementTree.parse(tmp_path / "new/a.svg").getroot().tag.endswith("svg")


def test_save_explains_a_bad_path(attention, tmp_path):
    with pytest.raises(InputError, match=r"\.html, \.png or \.svg"):
        attention.save(tmp_path / "a.pdf")
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(InputError, match=r"Cannot write .*folder\.html"):
        attention.save(tmp_path / "folder.html")


def test_matplotlib_loads_at_the_first_figure_and_pyplot_never():
    script = """
import sys
from keras_transformer import plots
loaded = lambda: sorted({"matplotlib", "matplotlib.pyplot", "tensorflow"} & set(sys.modules))
one = [[[[1.0]]]]
attention = plots.Attention(["</s>"], ["</s>"], one, one, one)
attention._repr_html_()
print(loaded())
plots.plot_head(attention)
print(loaded())
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "[]\n['matplotlib']\n"
