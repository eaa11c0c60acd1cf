"""LibreTranslate's API for texts: `/translate` with `q`, `/detect`, `/languages`, the settings."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field, RootModel, field_validator
from pydantic_core import to_json

from keras_transformer.formats.documents import SUFFIXES
from keras_transformer.formats.html.document import read_html
from keras_transformer.formats.segments import Document, joined
from keras_transformer.process import without_full_collections
from keras_transformer.serving import limits
from keras_transformer.serving.bodies import Fields, json_response, read_fields
from keras_transformer.serving.libre_languages import choose, guesses, language, targets_by_source
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.model_calls import computed, translated
from keras_transformer.serving.models import Choice
from keras_transformer.serving.routes import answered, described, example_of, validated
from keras_transformer.serving.service import Service
from keras_transformer.translation.settings import MAX_BEAM
from keras_transformer.translation.texts import Translated

Code = Annotated[str, Field(min_length=1, max_length=64)]
_TYPING_MILLISECONDS = 500  # For a client to wait after a keystroke.
_MARKUP_COST = 10  # Parsing a character, against translating one.
_check_count = partial(limits.check_sentence_count, status=400)  # As LibreTranslate's own limits.


class Texts(BaseModel):
    model_config = ConfigDict(json_schema_extra={"example": {"q": "A dog runs."}})

    q: str | list[str] = Field(min_length=1)
    api_key: Any = None

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class LibreQuestion(Texts):
    model_config = ConfigDict(
        json_schema_extra={"example": {"q": "A dog runs.", "source": "en", "target": "zh"}}
    )

    source: Code
    target: Code
    format: Literal["text", "html"] = "text"
    alternatives: int = 0

    @field_validator("format", "alternatives", mode="before")
    @classmethod
    def _blank_is_the_default(cls, value: Any, about: Any) -> Any:
        value = value or cls.model_fields[about.field_name].default
        return value.lower() if isinstance(value, str) else value


class Detected(BaseModel):
    confidence: float = Field(description="From 0 to 100.")
    language: str


def is_libre(fields: Fields) -> bool:
    """Our own `/translate` takes JSON with `text`."""
    if not fields.is_json:
        return True
    return "text" not in fields.body and bool({"q", "source", "target"} & fields.all.keys())


async def answer_libre(service: Service, request: Request, fields: dict[str, Any]) -> Response:
    await service.access.admit_libre(request, fields.get("api_key"))
    if "text" in fields and "q" not in fields:
        raise Refusal(400, 'A form takes "q". Send "text" as JSON, like {"text": "A dog runs."}')
    return await answered(request, _answer(service, _validated(LibreQuestion, fields)))


def add_libre_routes(app: FastAPI, service: Service) -> None:
    @app.post("/languages", include_in_schema=False)  # As argostranslate asks.
    @app.get("/languages", tags=["LibreTranslate"])
    async def languages() -> list[dict[str, Any]]:
        """Each language, and those that it can be translated into."""
        known = targets_by_source(service.models)
        return [language(code) | {"targets": targets} for code, targets in known.items()]

    @app.post("/detect", tags=["LibreTranslate"], **described(Texts, RootModel[list[Detected]]))
    async def detect(request: Request) -> Response:
        """Which of the served languages a text is in, the likeliest first."""
        fields = (await read_fields(service, request, example_of(Texts))).all
        await service.access.admit_libre(request, fields.get("api_key"))
        text = " ".join(_validated(Texts, fields).texts)
        return json_response([each._asdict() for each in guesses(service.models, text)])

    @app.get("/frontend/settings", tags=["LibreTranslate"])
    async def settings() -> dict[str, Any]:
        """What a client needs to know before it asks."""
        pairs = ((x, y) for x, ys in targets_by_source(service.models).items() for y in ys)
        source, target = next(pairs, ("auto", "auto"))
        return {
            "charLimit": -1,  # The limits here are of bytes and sentences.
            "frontendTimeout": _TYPING_MILLISECONDS,
            "apiKeys": bool(service.access.keys),
            "keyRequired": bool(service.access.keys),
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": SUFFIXES,
            "language": {"source": language(source), "target": language(target)},
        }

    @app.post("/suggest", include_in_schema=False)
    async def suggest() -> Response:
        raise Refusal(403, "This server takes no suggestions. Put corrections in its --memory.")


def _validated(body: Any, fields: dict[str, Any]) -> Any:
    if isinstance(fields.get("q"), list):  # Before each item is looked at.
        _check_count(len(fields["q"]))
    return validated(body, fields)


async def _answer(service: Service, asked: LibreQuestion) -> bytes:
    texts, is_html = asked.texts, asked.format == "html"
    size = sum(map(len, texts)) * (_MARKUP_COST if is_html else 1)
    is_auto, sample = asked.source.lower() == "auto", " ".join(texts)
    if is_auto and is_html:
        sample = sample_of(await computed(size, _pages, texts))
    choice, guess = choose(service.models, asked.source, asked.target, sample)
    results: list[Translated] = []
    outputs, others = texts, [list[str]() for _ in texts]
    if choice and is_html:
        with without_full_collections():
            outputs, results = await _html(service, choice, texts, size)
    elif choice:
        n_best = min(max(asked.alternatives, 0) + 1, MAX_BEAM)
        pieces = list(map(joined, texts))
        results = await translated(service.queue, choice, pieces, n_best, None, _check_count)
        outputs = [each.text for each in results]
        others = [[x.text for x in each.alternatives[1:n_best]] for each in results]
    answer: dict[str, list] = {"translatedText": outputs}
    if is_auto:
        answer["detectedLanguage"] = [guess._asdict()] * len(texts)
    if asked.alternatives > 0:
        answer["alternatives"] = others
    shaped = {key: each if isinstance(asked.q, list) else each[0] for key, each in answer.items()}
    warnings = dict.fromkeys(warning for each in results for warning in each.warnings)
    return to_json(shaped | {"warnings": list(warnings)})


def sample_of(documents: list[Document]) -> str:
    """Their opening words, with no markup."""
    segments = (segment for document in documents for segment in document.segments[:200])
    return " ".join(x for segment in segments for x in segment.pieces if isinstance(x, str))


def _pages(texts: list[str], target_lang: str | None = None) -> list[Document]:
    return [read_html(text, '"q"', target_lang) for text in texts]


async def _html(
    service: Service, choice: Choice, texts: list[str], size: int
) -> tuple[list[str], list[Translated]]:
    pages = await computed(size, _pages, texts, choice.languages[1])
    pieces = [segment.pieces for page in pages for segment in page.segments]
    results = await translated(service.queue, choice, pieces, check_count=_check_count)

    def write() -> list[str]:
        done = (each.pieces for each in results)
        return [page.write([next(done) for _ in page.segments]).decode() for page in pages]

    return await computed(size, write), results
