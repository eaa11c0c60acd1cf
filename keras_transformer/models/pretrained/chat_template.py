"""From a conversation to the one text that a chat model goes on with."""

import json
import subprocess
import sys
from pathlib import Path

from keras_transformer.decoding.generator import Messages
from keras_transformer.errors import InputError, printable
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.tokenizer_files import read_about

SECONDS = 5
_OWN_CHARACTERS = 100_000  # What a template may add to the messages.
_MARKS = ("bos_token", "eos_token", "unk_token", "pad_token")


def render_chat(repository: Repository, messages: Messages) -> str:
    """The template is a stranger's program, so it runs in a sandbox, with limits."""
    about = read_about(repository)
    marks = {name: about[name] for name in _MARKS if about.get(name)}
    marks = {name: m.get("content") if isinstance(m, dict) else m for name, m in marks.items()}
    request = {
        "template": _template(repository, about.get("chat_template")),
        "variables": {"messages": [*map(dict, messages)], "add_generation_prompt": True, **marks},
        "max_characters": _OWN_CHARACTERS + 2 * sum(len(m["content"]) + 50 for m in messages),
        "seconds": SECONDS,
    }
    command = [sys.executable, "-P", str(Path(__file__).with_name("template_process.py"))]
    try:
        given = json.dumps(request).encode()
        done = subprocess.run(command, input=given, capture_output=True, timeout=SECONDS)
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
