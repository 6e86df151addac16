"""Text files of word vectors, as word2vec, GloVe and fastText write them."""

from collections.abc import Iterator

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath, display_name, opened


def vector_lines(path: StrPath) -> Iterator[tuple[str, list[str]]]:
    """Each word and its numbers, which are left as text since few of them are wanted."""
    width = 0
    with opened(path) as (content, _):
        for number, line in enumerate(content, 1):
            try:
                cells = line.decode("utf-8-sig").strip("\r\n ").replace("\t", " ").split(" ")
            except UnicodeDecodeError:
                raise _unreadable(path, number) from None
            is_header = number == 1 and len(cells) == 2 and all(map(str.isdigit, cells))
            if is_header or cells == [""]:
                continue
            width = width or len(cells) - 1
            if not 2 <= width < len(cells):
                raise _unreadable(path, number)
            yield " ".join(cells[:-width]), cells[-width:]


def _unreadable(path: StrPath, line: int) -> InputError:
    return InputError(
        f"Line {line:,} of {display_name(path)} is not a word and its vector. Give UTF-8 text with "
        "a word and its numbers on each line, as gensim's save_word2vec_format writes."
    )
