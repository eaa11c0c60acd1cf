"""A question and its context as one source text."""

SEPARATOR = " context: "


def ask(question: str, context: str) -> str:
    """The source text from which a model answers."""
    return f"{question.strip()}{SEPARATOR}{context.strip()}"


def split_question(source: str) -> tuple[str, str]:
    """The (question, context) that `ask` joined. Any other text is a question with no context."""
    question, _, context = source.partition(SEPARATOR)
    return question, context
