"""From a conversation to the one text that a chat model goes on with."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tokenizers

from keras_transformer.decoding.generator import Messages
from keras_transformer.errors import InputError, printable
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.tokenizer_config import named_tokens, read_about

SECONDS = 5
_OWN_CHARACTERS = 100_000  # What a template may add to the messages.
_BREAK = "\ufdd0"  # Unicode sets this code point aside for a program's own use.


class ChatEncoder:
    """Only the template may write a token that ends a turn or opens one. A message stays text.

    A tokenizer finds such tokens before it normalises a text. So a break is put inside each one
    that a message spells, and the normaliser takes it out again.
    """

    def __init__(self, repository: Repository, tokenizer: tokenizers.Tokenizer) -> None:
        about, file = read_about(repository), json.loads(tokenizer.to_str())
        template, listed = (
            _template(repository, about.get("chat_template")),
            about.get("chat_control_tokens"),
        )
        self._repository = repository
        self._special: set[str] = set()
        self._structural: set[str] = set()
        for token in file["added_tokens"]:
            text = token["content"]
            # Some checkpoints do not call the marks of their turns special.
            is_used = text in (listed if isinstance(listed, list) else template) and text.strip()
            if token["special"] or is_used:
                token["normalized"] = False
                (self._special if token["special"] else self._structural).add(text)
        mending = {"type": "Replace", "pattern": {"String": _BREAK}, "content": ""}
        own = [file["normalizer"]] if file["normalizer"] else []
        file["normalizer"] = {"type": "Sequence", "normalizers": [mending, *own]}
        self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(file))

    def encode(self, messages: Messages) -> list[int]:
        """The model's own replies keep the tokens that it can write into them, such as <think>."""
        every = self._special | self._structural
        safe = [_broken(m, self._special if m["role"] == "assistant" else every) for m in messages]
        text = render_chat(self._repository, safe)
        return self._tokenizer.encode(text, add_special_tokens=False).ids


def _broken(value: Any, tokens: Iterable[str]) -> Any:
    """A message, or a part of one, in which none of the tokens is whole."""
    if isinstance(value, Mapping):
        return {_broken(key, tokens): _broken(each, tokens) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_broken(each, tokens) for each in value]
    if isinstance(value, str) and (found := [token for token in tokens if token in value]):
        return re.sub(f"(?s)(?={'|'.join(map(re.escape, found))})(.)", rf"\1{_BREAK}", value)
    return value


def render_chat(repository: Repository, messages: Messages) -> str:
    """The template is a stranger's program, so it runs in a sandbox, with limits."""
    about = read_about(repository)
    given = {"messages": [*map(dict, messages)], "tools": None, "documents": None}
    request = {
        "template": _template(repository, about.get("chat_template")),
        "variables": {**named_tokens(about), **given, "add_generation_prompt": True},
        "max_characters": _OWN_CHARACTERS + 2 * sum(len(m["content"]) + 50 for m in messages),
        "seconds": SECONDS,
    }
    command = [sys.executable, "-P", str(Path(__file__).with_name("template_process.py"))]
    try:
        sent = json.dumps(request).encode()
        done = subprocess.run(command, input=sent, capture_output=True, timeout=SECONDS)
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        answer = {"error": last_words or "it was ended"} if done.returncode else None
        answer = answer or json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        answer = {"error": f"it takes over {SECONDS} seconds"}
    if "error" in answer:
        raise InputError(
            f"The chat template of {repository.name} failed ({printable(answer['error'])}). Change "
            "the messages, or leave chat off and write the prompt in the model's own format."
        )
    return answer["text"]


def _template(repository: Repository, listed: object) -> str:
    if path := repository.find("chat_template.jinja"):
        return path.read_text("utf-8", errors="replace")
    if isinstance(listed, list):  # Several, by name.
        named = (each for each in listed if isinstance(each, dict))
        listed = next((t.get("template") for t in named if t.get("name") == "default"), None)
    if not isinstance(listed, str):
        raise InputError(
            f"{repository.name} has no chat template, so it only continues a text. Leave chat off, "
            'or give a model that was tuned to chat. Its name often ends in "Instruct".'
        )
    return listed
