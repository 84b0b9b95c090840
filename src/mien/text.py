"""Making a user's text, such as a file's name, safe to show or to store."""


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def encodable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
