"""The one error that stands for a mistake in what the user gave."""


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and commands show it on its own."""
