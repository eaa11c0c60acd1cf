"""BERT and GPT-2 in our layers, against transformers."""

import json

import numpy as np
import pytest

import keras_transformer as kt
from helpers import run_python
from keras_transformer import study
from keras_transformer.hub import Repository

BERT, GPT2 = "google-bert/bert-base-uncased", "distilbert/distilgpt2"
IDS = [[101, 19, 3, 54, 7, 102], [101, 88, 102, 0, 0, 0]]
ORACLE = f"""
import os, sys, numpy, torch, transformers as t
folder, *names = sys.argv[1:]
torch.manual_seed(0)
if not names:
    sizes = dict(vocab_size=110, hidden_size=16, num_hidden_layers=2, num_attention_heads=4)
    names = [f"{{folder}}/bert", f"{{folder}}/gpt2"]
    bert = t.BertForMaskedLM(t.BertConfig(intermediate_size=24, **sizes))
    for name, model in zip(names, [bert, t.GPT2LMHeadModel(t.GPT2Config(**sizes))]):
        for weight in model.parameters():
            weight.data += 0.3 * torch.randn_like(weight)
        model.save_pretrained(name)
ids = torch.tensor({IDS})
more = dict(output_attentions=True, output_hidden_states=True)
load = dict(attn_implementation="eager")
with torch.no_grad():
    bert = t.BertForMaskedLM.from_pretrained(names[0], **load)(ids, ids != 0, **more)
    pair = t.BertForMaskedLM.from_pretrained(names[0])(ids, ids != 0, (ids % 2 == 1).long())
    writer = t.GPT2LMHeadModel.from_pretrained(names[1], **load)
    gpt2 = writer(ids, **more)
    written = writer.generate(ids[:1], max_new_tokens=8, min_new_tokens=8, no_repeat_ngram_size=2)
numpy.savez(
    f"{{folder}}/expected.npz", hidden=bert.hidden_states[-1], words=bert.logits, next=gpt2.logits,
    bert_attention=torch.stack(bert.attentions, 1), gpt2_attention=torch.stack(gpt2.attentions, 1),
    written=written[0, 6:], segments=pair.logits,
)
"""


def check(folder, bert, gpt2):
    ids = np.array(IDS)
    with_head = study.load_bert(bert, masked_words=True)
    found = {"words": with_head(ids), "segments": with_head((ids, ids % 2))}
    found["hidden"], found["bert_attention"] = study.load_bert(bert)(ids, return_attention=True)
    found["next"], found["gpt2_attention"] = (model := study.load_gpt2(gpt2))(
        ids, return_attention=True
    )
    for name, expected in np.load(folder / "expected.npz").items():
        if name != "written":
            np.testing.assert_allclose(found[name], expected, atol=1e-3, err_msg=name)
    assert (
        kt.generate(model, IDS[0], 8, no_repeats=2)
        == np.load(folder / "expected.npz")["written"].tolist()
    )


def test_small_random_checkpoints(tmp_path):
    run_python(ORACLE, tmp_path)
    check(tmp_path, tmp_path / "bert", tmp_path / "gpt2")

    with pytest.raises(kt.InputError, match="architecture 'gpt2'"):
        study.load_bert(tmp_path / "gpt2")
    config = tmp_path / "bert/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"hidden_act": "relu"}))
    with pytest.raises(kt.InputError, match="hidden_act 'relu'"):
        study.load_bert(tmp_path / "bert")


@pytest.mark.slow
def test_the_real_checkpoints(tmp_path):
    try:
        Repository(f"hf:{BERT}").need("model.safetensors")
    except kt.InputError as error:
        pytest.skip(f"needs the hub: {error}")
    run_python(ORACLE, tmp_path, BERT, GPT2)
    check(tmp_path, BERT, GPT2)
