"""How much the server takes on, and the error with which it turns a request away."""

BODY_BYTES = 2**20
BODY_SECONDS = 30  # For a body to arrive.
SENTENCES = 1024  # In one request.
WINDOWS = 128  # Of a text to summarise, or to answer from: some 35,000 words, for T5.
ATTENTION_WEIGHTS = 5_000_000  # In one answer: about 30 MB of JSON.
OPEN_REQUESTS = 512  # Waiting for the model, or being translated.
OPEN_SENTENCES = 8192  # In all of those requests together.
BATCH_TOKENS = 8192  # Sentences x the longest one's tokens x the beam.
SHUTDOWN_SECONDS = 60  # For open requests to finish after SIGTERM.


class Refusal(Exception):
    """Becomes `{"error": message}` with an HTTP status. The message names the cause and the fix."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def check_sentence_count(count: int) -> None:
    if count > SENTENCES:
        raise Refusal(
            413,
            f"The request has {count:,} sentences, and the limit is {SENTENCES:,}. "
            "Send them in several requests.",
        )
