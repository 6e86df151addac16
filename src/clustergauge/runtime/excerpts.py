"""The opening of a long text."""

# Without a space this near the end, as in Chinese, the cut goes between characters.
_LONGEST_WORD = 30


def opening(text: str, length: int, mark: str = " …") -> str:
    """At most `length` characters, cut between words, and then `mark` if there was more."""
    if len(text) <= length:
        return text
    end = text.rfind(" ", max(length - _LONGEST_WORD, 0), length)
    return text[: end if end > 0 else length] + mark
