"""The one error that users are meant to see."""


class InputError(Exception):
    """Bad input or usage. The message is one line: the file, the cause and the remedy."""
