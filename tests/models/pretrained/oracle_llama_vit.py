"""What transformers makes of Llama, GPT-2 and ViT checkpoints, in a process without TensorFlow.

`oracle_llama_vit.py FOLDER` writes tiny random ones there. With names, it reads those instead.
"""

import json
import sys
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers as t
from matplotlib import cbook
from PIL import Image

PROMPTS = ["The capital of France is", "def add(a, b):\n", "用中文说“你好”。"]
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}\n[{{ m.role }}] {{ m.content | trim }}{{ eos_token }}\n"
    "{% endfor %}\n{% if add_generation_prompt %}[assistant]{% endif %}"
)
SIZES = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 6}
SLOWED = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMAS = {
    "grouped": {"num_key_value_heads": 2, "tie_word_embeddings": True},
    "llama3": {
        "head_dim": 16,
        "rope_parameters": SLOWED | {"rope_theta": 500.0, "original_max_position_embeddings": 32},
    },
}


def write_tiny(folder):
    plain = tokenizers.ByteLevelBPETokenizer()
    plain.train_from_iterator(PROMPTS, 270, 1, show_progress=False, special_tokens=["<s>", "</s>"])
    plain.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", None, [("<s>", 0)])
    tokenizer = t.PreTrainedTokenizerFast(
        tokenizer_object=plain, bos_token="<s>", eos_token="</s>", chat_template=TEMPLATE
    )
    text = SIZES | {"vocab_size": 272, "bos_token_id": 0, "eos_token_id": 1}
    text["max_position_embeddings"] = 400
    models = {
        name: t.LlamaForCausalLM(t.LlamaConfig(intermediate_size=40, **text, **own))
        for name, own in LLAMAS.items()
    }
    models["gpt2"] = t.GPT2LMHeadModel(t.GPT2Config(**text))
    sizes = {"image_size": 12, "patch_size": 4, "intermediate_size": 40, "num_labels": 11}
    models["vit"] = t.ViTForImageClassification(t.ViTConfig(**SIZES, **sizes))
    for name, model in models.items():
        for weight in model.parameters():
            weight.data += 0.3 * torch.randn_like(weight)
        model.save_pretrained(folder / name)
        if name != "vit":
            tokenizer.save_pretrained(folder / name)
    colours = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]}
    t.ViTImageProcessorPil(size=12, **colours).save_pretrained(folder / "vit")
    return [str(folder / name) for name in models]


def language_model(name):
    tokenizer = t.AutoTokenizer.from_pretrained(name)
    model = t.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    cases = []
    for prompt in PROMPTS:
        messages = [{"role": "user", "content": prompt}]
        chat = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True)
        for is_chat, ids in ((False, tokenizer(prompt).input_ids), (True, chat["input_ids"])):
            whole = model.generate(torch.tensor([ids]), max_new_tokens=24, do_sample=False)
            text = tokenizer.decode(whole[0, len(ids) :], skip_special_tokens=True)
            cases.append({"prompt": prompt, "chat": is_chat, "ids": ids, "text": text})
    return {"cases": json.dumps(cases), "ids": whole, "logits": model(whole).logits}


def vit(name):
    picture = Image.open(cbook.get_sample_data("grace_hopper.jpg"))
    pixels = t.ViTImageProcessorPil.from_pretrained(name)(picture, return_tensors="pt")
    model = t.ViTForImageClassification.from_pretrained(name, attn_implementation="eager")
    found = model(**pixels, output_attentions=True)
    label = model.config.id2label[int(found.logits.argmax())]
    return {"logits": found.logits, "attention": torch.stack(found.attentions, 1), "label": label}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    torch.manual_seed(0)
    with torch.no_grad():
        for name in sys.argv[2:] or write_tiny(folder):
            short = Path(name).name
            np.savez(folder / f"{short}.npz", **(vit if "vit" in short else language_model)(name))
