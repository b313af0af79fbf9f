"""Text that people and other systems chose."""

import unicodedata


def tidy(text: str) -> str:
    """One line, with no invisible or control characters."""
    spaced = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(filter(str.isprintable, spaced)).strip()
