"""Run in a process of its own: a small checkpoint of each family, a copy of it for each change in
`key_changes.py`, and what transformers gives for each.

python oracle_keys.py FOLDER
"""

import dataclasses
import inspect
import json
import random
import re
import shutil
import sys
from pathlib import Path

import key_changes as keys
import numpy as np
import oracle
import oracle_t5_bart
import safetensors.numpy
import tokenizers
import torch
import transformers as t
from PIL import Image

WORDS = ["one", "two", "three", "forty-two", "sixty-one", "nine", "ten", "n't"]
SOURCES = ["two two forty-two n't one", "nine ten", "sixty-one three three ten", "one", "ten one"]
PROMPTS = ["two forty-two </s>nine É 你好 [MASK]", "one one one two three"]
TEMPLATE = (
    "{{ bos_token }}{% if tools is not none or documents is not none %}tools{% endif %}"
    "{% for m in messages %}{{ m.role }} {% generation %}{{ m.content }}{% endgeneration %}"
    "{{ eos_token }}{% endfor %}{{ unk_token }}{{ {'é': 1} | tojson }}"
)
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}
UNFIT = r"[\x00-\x1f\x7f]|<mask>"
TRANSLATORS = ("t5", "bart", "marian")


def change(folder, file, values):
    path = folder / file
    merged = json.loads(path.read_text()) | values
    path.write_text(json.dumps({key: value for key, value in merged.items() if value is not ...}))


def write_translator(folder, family):
    """Trained just enough that what it writes depends on the source, and ends."""
    pairs = [(" ".join(random.choices(WORDS, k=random.randint(1, 5))),) * 2 for _ in range(200)]
    if family == "marian":
        tokenizer = oracle.write_tokenizer(folder, pairs, "plain")
        model = oracle.make_model(tokenizer.vocab_size, encoder_layers=1)
    else:
        tokenizer, model = oracle_t5_bart.SMALL[family](folder, [s for s, _ in pairs])
    oracle.train(model, tokenizer, pairs, steps=40)
    model.config.task_specific_params = None
    marks = {key: getattr(model.config, key) for key in ("decoder_start_token_id", "eos_token_id")}
    model.generation_config = t.GenerationConfig(num_beams=3, max_length=10, **marks)
    return tokenizer, model


def write_random(folder, family):
    texts, size = [*SOURCES, *PROMPTS, "user"], {"max_position_embeddings": 99, **SIZES}
    if family == "vit":
        config = t.ViTConfig(**SIZES, intermediate_size=8, image_size=12, patch_size=4)
        return t.ViTImageProcessorPil(size=12), t.ViTForImageClassification(config)
    if "bert" in family:
        marks = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        vocab = dict.fromkeys([*marks, *WORDS, "e", "é", "É", "你", "好", "##好", "-", "forty"])
        tokenizer = t.BertTokenizer({token: n for n, token in enumerate(vocab)})
        size |= {"intermediate_size": 8, "tie_word_embeddings": family == "bert"}
        return tokenizer, t.BertForMaskedLM(t.BertConfig(vocab_size=len(vocab) + 1, **size))
    is_gpt2, marks = family == "gpt2", ["<s>", "</s>", "<unk>"]
    plain = (
        tokenizers.ByteLevelBPETokenizer if is_gpt2 else tokenizers.SentencePieceBPETokenizer
    )()
    plain.train_from_iterator(
        texts, 280 if is_gpt2 else 60, 1, special_tokens=marks, show_progress=False
    )
    learned = json.loads(plain.to_str())["model"]
    tokenizer = (t.GPT2Tokenizer if is_gpt2 else t.LlamaTokenizer)(
        learned["vocab"],
        list(map(tuple, learned["merges"])),
        **dict(zip(("bos_token", "eos_token", "unk_token"), marks, strict=True)),
    )
    size |= {"vocab_size": len(tokenizer) + 1, "bos_token_id": 0, "eos_token_id": 1}
    if is_gpt2:
        model = t.GPT2LMHeadModel(t.GPT2Config(**size))
    else:
        model = t.LlamaForCausalLM(
            t.LlamaConfig(intermediate_size=8, tie_word_embeddings=True, **size)
        )
    model.generation_config.max_new_tokens = 6
    return tokenizer, model


def write(folder, family):
    folder.mkdir(parents=True)
    tokenizer, model = (write_translator if family in TRANSLATORS else write_random)(folder, family)
    for weight in () if family in TRANSLATORS else model.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if family in ("gpt2", "llama"):
        change(folder, keys.TOKENIZER, {"chat_template": TEMPLATE})
    return tokenizer, model


def as_madlad(folder):
    """In MADLAD-400, <unk> is 0 and starts the decoder, <s> pads, and </s> is 2."""
    file = json.loads((folder / "tokenizer.json").read_text())
    marks, vocab = ["<unk>", "<s>", "</s>"], file["model"]["vocab"]
    vocab = [*([mark, 0] for mark in marks), *vocab[3:], ["<2de>", 0], ["<2zh_Hant>", 0]]
    added = [file["added_tokens"][0] | {"id": n, "content": x} for n, x in enumerate(marks)]
    model = file["model"] | {"vocab": vocab, "unk_id": 0}
    change(
        folder, "tokenizer.json", {"model": model, "added_tokens": added, "post_processor": None}
    )
    change(folder, keys.MODEL, {"pad_token_id": 1, "eos_token_id": 2})
    change(folder, keys.SEARCH, {"pad_token_id": 1, "eos_token_id": 2})
    table = safetensors.numpy.load_file(folder / "model.safetensors")
    shared = table.pop("shared.weight")
    shared[[1, 2]] = shared[[2, 1]]
    table["decoder.embed_tokens.weight"] = shared
    safetensors.numpy.save_file(table, folder / "model.safetensors", {"format": "pt"})
    return folder


def translate(folder):
    tokenizer = t.AutoTokenizer.from_pretrained(folder)
    model = t.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype="float32")
    batch = tokenizer(SOURCES, padding=True, return_tensors="pt")
    never = [model.config.pad_token_id, *range(len(tokenizer), model.config.vocab_size)]
    never += [n for n in range(len(tokenizer)) if re.search(UNFIT, tokenizer.decode([n]))]

    def our_own_rules(ids, scores):
        """As the docs say: no padding, spare row or control character, and no blank."""
        scores[:, never + [model.generation_config.eos_token_id] * (ids.shape[1] == 1)] = -np.inf
        return scores

    how = {"logits_processor": [our_own_rules], "return_dict_in_generate": True}
    greedy = model.generate(**batch, **how, num_beams=1)
    beam = model.generate(**batch, **how, output_scores=True)
    texts = (tokenizer.batch_decode(x.sequences, skip_special_tokens=True) for x in (greedy, beam))
    found = {name: [*map(str.strip, x)] for name, x in zip(("greedy", "beam"), texts, strict=True)}
    found |= {"ids": tokenizer(SOURCES).input_ids, "numbers": beam.sequences_scores.tolist()}
    return found, greedy.sequences[0, 1:].tolist()


def generate(folder):
    tokenizer = t.AutoTokenizer.from_pretrained(folder)
    model = t.AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    messages = [{"role": "user", "content": SOURCES[0]}]
    chat = tokenizer.apply_chat_template(messages).input_ids
    ids = torch.tensor([tokenizer(PROMPTS[1]).input_ids])
    how = {"do_sample": False, "return_dict_in_generate": False}
    whole = model.generate(ids, attention_mask=torch.ones_like(ids), **how)[0].tolist()
    ends = np.atleast_1d(model.generation_config.eos_token_id)
    shown = whole[:-1] if whole[-1] in ends else whole
    found = {"ids": tokenizer(PROMPTS).input_ids, "chat": chat}
    found["text"] = tokenizer.decode(shown, skip_special_tokens=True)
    return found | {"numbers": model(ids).logits.tolist()}, whole[ids.shape[1] :]


def fill_in(folder):
    batch = t.AutoTokenizer.from_pretrained(folder)(PROMPTS, padding=True, return_tensors="pt")
    logits = t.BertForMaskedLM.from_pretrained(folder, dtype="float32")(**batch).logits
    return {"ids": batch.input_ids.tolist(), "numbers": logits[:, :4].tolist()}, [0]


def classify(folder):
    picture = Image.open(folder.parent / "picture.png")
    pixels = t.ViTImageProcessorPil.from_pretrained(folder)(picture, return_tensors="pt")
    model = t.ViTForImageClassification.from_pretrained(folder, dtype="float32")
    return {
        "labels": [*model.config.id2label.values()],
        "numbers": model(**pixels).logits.tolist(),
    }, []


RUN = dict.fromkeys(TRANSLATORS, translate) | {"gpt2": generate, "llama": generate}
RUN |= {"bert": fill_in, "vit": classify}


def known_keys(family, tokenizer, model):
    """Those that the installed transformers declares, by file."""
    config = type(model.config)
    known = {keys.MODEL: [*(x.name for x in dataclasses.fields(config)), *config.attribute_map]}
    if family == "vit":
        not_stored = {"data_format", "input_data_format", "device", "return_tensors"}
        not_stored |= {"disable_grouping", "image_seq_length"}
        return known | {
            keys.PICTURES: [*t.processing_utils.ImagesKwargs.__annotations__.keys() - not_stored]
        }
    files = {"vocab", "merges", "source_spm", "target_spm", "target_vocab_file", "kwargs"}
    arguments = inspect.signature(type(tokenizer)).parameters
    known[keys.TOKENIZER] = [name for name in arguments if name not in files and name[0] != "_"]
    return known | ({} if family == "bert" else {keys.SEARCH: [*t.GenerationConfig().to_dict()]})


def cases(groups):
    """Each change alone. Then all the idle ones together, which is enough for our side."""
    for file, kinds in groups.items():
        for kind, changes in kinds.items():
            for key, values in changes.items():
                for value in values if isinstance(values, keys.Values) else [values]:
                    value, others = value if isinstance(value, keys.With) else (value, {})
                    yield file, kind, key, others | {key: value}, others
        yield file, "all idle", "", kinds[keys.IDLE], {}


def record(root, family):
    base = root / family
    tokenizer, model = write(base, family)
    unchanged, written = RUN[family](base)
    groups = {keys.MODEL: keys.MODELS[family]}
    if family == "vit":
        groups[keys.PICTURES] = keys.PICTURE
    else:
        piece = tokenizer.convert_ids_to_tokens(written[0])
        groups[keys.TOKENIZER] = keys.tokenizers(family, len(tokenizer), piece)
    if family not in ("bert", "vit"):
        groups[keys.SEARCH] = keys.searches(family, written)

    def changed(name, file, values):
        change(folder := shutil.copytree(base, root / name), file, values)
        return folder

    found = [{"folder": family, "file": "", "kind": "all idle", "key": "", "gives": unchanged}]
    for number, (file, kind, key, values, others) in enumerate(cases(groups)):
        folder = changed(f"{family}-{number}", file, values)
        case = {"folder": folder.name, "file": file, "kind": kind, "key": key}
        if kind in (keys.FOLLOWED, keys.IDLE):
            case["gives"] = RUN[family](folder)[0]
            has_own_start = file == keys.SEARCH and others and ... not in others.values()
            before = has_own_start and RUN[family](changed(f"{folder.name}-b", file, others))[0]
            case["matters"] = not keys.is_same(case["gives"], before or unchanged)
        found.append(case if "gives" in case else case | {"gives": unchanged})
    if family == "t5":
        folder = as_madlad(changed("madlad", keys.TOKENIZER, {"pad_token": "<s>"}))
        found.append(found[0] | {"folder": folder.name, "gives": translate(folder)[0]})
    if family == "bert":
        write(root / "untied-bert", "untied-bert")
        found.append(
            found[0] | {"folder": "untied-bert", "gives": fill_in(root / "untied-bert")[0]}
        )
    tried = {
        file: {key for kind in kinds.values() for key in kind} for file, kinds in groups.items()
    }
    untried = [
        f"{file} {key}"
        for file, names in known_keys(family, tokenizer, model).items()
        for key in set(names) - tried[file] - keys.ELSEWHERE.get(family, set())
    ]
    whole = {"cases": found, "untried": untried, "sources": SOURCES, "prompts": PROMPTS}
    (root / f"{family}.json").write_text(json.dumps(whole))


if __name__ == "__main__":
    root = Path(sys.argv[1])
    torch.set_num_threads(1)
    t.logging.set_verbosity_error()
    t.logging.disable_progress_bar()
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30, 3), "uint8")
    Image.fromarray(pixels).save(root / "picture.png")
    for family in sys.argv[2:] or RUN:
        torch.manual_seed(0)
        random.seed(0)
        record(root, family)
