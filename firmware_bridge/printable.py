"""Text from outside, such as a file's name, made safe to show."""


def printable(text: object) -> str:
    """A control character, which would command a terminal or break an SVG, is spelt out, as in \\x1b."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))
