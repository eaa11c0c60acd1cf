"""SmolLM2 writing a reply, against transformers' `generate`: `python -m benchmarks.llama`.

Both are greedy and in float32, and a turn includes reading the prompt. Where the CPU has bfloat16,
transformers also runs in that, its default for this checkpoint, and then writes another text.
"""

import argparse

from benchmarks.timing import Turn, has_bfloat16, machine, print_table, take_turns

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
ASK = "Write a long story about a lighthouse keeper."
NOTE = "On day {} the wind came from the west, and two ships passed the light before dawn. "
PROMPTS = {"a short prompt": ASK, "a long prompt": "".join(map(NOTE.format, range(48))) + ASK}


def ours(prompt: str, tokens: int) -> Turn:
    import keras_transformer as kt

    generator = kt.load(f"hf:{NAME}")
    generator.end_ids = set()  # So that each contender writes as many tokens.
    generator.generate(ASK, max_tokens=1)  # The second prompt is traced, so let that be start-up.

    def turn() -> float:
        generator.generate(prompt, chat=True, max_tokens=tokens)
        return tokens

    return turn


def transformers(prompt: str, tokens: int, dtype: str) -> Turn:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForCausalLM.from_pretrained(NAME, dtype=dtype).eval()
    model.generation_config.eos_token_id = None

    def turn() -> float:
        messages = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        ids = model.generate(**inputs, max_new_tokens=tokens, do_sample=False)
        written = ids[0, inputs["input_ids"].shape[1] :]
        tokenizer.decode(written)
        return len(written)

    return turn


def compare(tokens: int, rounds: int) -> None:
    for title, prompt in PROMPTS.items():
        shared = {"prompt": prompt, "tokens": tokens}
        entries = {"keras_transformer": ("llama.ours", shared)}
        for dtype in ("float32", "bfloat16") if has_bfloat16() else ("float32",):
            entries[f"transformers, {dtype}"] = ("llama.transformers", shared | {"dtype": dtype})
        results = take_turns(entries, rounds)
        print_table(f"SmolLM2-135M, {tokens} tokens after {title}", "Tokens/s", results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=5)
    print(machine())
    compare(**vars(parser.parse_args()))
