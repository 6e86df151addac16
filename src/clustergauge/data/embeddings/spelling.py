"""What a token's spelling alone says: whether it is a number, a scrap or a full word."""

import unicodedata

_SHORTEST_MEANINGFUL, _SHORTEST_FULL = 3, 4


def is_number(token: str) -> bool:
    """Such as 1999, 3.5%, $20m, 6mo and 21st, but not mp3."""
    return next(filter(str.isalnum, token), "").isdecimal()


def is_scrap(token: str) -> bool:
    """Whether it means too little alone for a vector of it to be trusted."""
    has_letters = any(map(str.isalpha, token))
    return is_number(token) or not has_letters or _length(token) < _SHORTEST_MEANINGFUL


def is_full_word(token: str) -> bool:
    """Whether it is all lower-case letters, and longer than most pieces of words are."""
    is_lettered = all(unicodedata.category(letter)[0] in "LM" for letter in token)
    return is_lettered and token == token.lower() and _length(token) >= _SHORTEST_FULL


def _length(token: str) -> int:
    """A Chinese, Japanese or Korean character says as much as three letters."""
    return sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in token)
