"""Translating files and trees, and translating them again without losing a correction."""
