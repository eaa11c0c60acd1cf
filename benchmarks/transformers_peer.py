"""transformers' `generate`, as its own pipelines call it, on texts sorted by length."""

from collections.abc import Callable
from typing import Any

TASK_NAMES = {"translate": "translation_en_to_de", "summarize": "summarization"}


def writer(
    name: str, task: str, beam: int | None, batch_size: int
) -> Callable[[list[str]], list[str]]:
    """A text over the model's window is cut. `translate` is English to German."""
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name).eval()
    options: dict[str, Any] = dict(model.config.task_specific_params[TASK_NAMES[task]])
    prefix = options.pop("prefix", "")
    options["num_beams"] = beam or options["num_beams"]
    window = getattr(model.config, "n_positions", None) or model.config.max_position_embeddings
    cut = {"padding": True, "truncation": True, "max_length": window, "return_tensors": "pt"}

    @torch.inference_mode()
    def write(texts: list[str]) -> list[str]:
        order, written = sorted(range(len(texts)), key=lambda n: len(texts[n])), []
        for start in range(0, len(order), batch_size):
            batch = tokenizer([prefix + texts[n] for n in order[start : start + batch_size]], **cut)
            ids = model.generate(**batch, **options)
            written += tokenizer.batch_decode(ids, skip_special_tokens=True)
        return [text.strip() for _, text in sorted(zip(order, written, strict=True))]

    return write
