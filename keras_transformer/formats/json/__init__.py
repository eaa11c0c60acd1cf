"""JSON: files of messages, and corpora."""
