"""Turns bytes into text. Every reader of a text file comes through here."""

import codecs
import io
import itertools
import sys
from collections.abc import Iterable, Iterator

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import Source, StrPath, display_name, opened, read_bytes
from clustergauge.formats.foreign import refuse_foreign

# Cyrillic, Central European and East Asian code pages are left out. As candidates they win on
# ordinary Western tables, where £ or ñ is all the evidence.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
_BLOCK_BYTES = 2**21


def read_text(path: StrPath, *, encoding: str | None = None, notes: Notes | None = None) -> str:
    """The text of a file, without a byte-order mark, and with "\\n" for every line end."""
    return decode(read_bytes(path), display_name(path), encoding=encoding, notes=notes)


def decode(content: bytes, name: str, *, encoding: str | None, notes: Notes | None) -> str:
    """Like `read_text`, for a file whose bytes have been read."""
    notes = Notes() if notes is None else notes
    return "".join(filter(None, _as_text([content], name, encoding, notes, errors="strict")))


def source_text(source: Source, notes: Notes) -> str:
    return decode(source.content, source.name, encoding=source.encoding, notes=notes)


def stream_text(path: StrPath, *, encoding: str | None, notes: Notes) -> Iterator[tuple[str, int]]:
    """Like `read_text`, in blocks that may end anywhere, each with the stored bytes that it took.
    A damaged byte is replaced, since it may come to light long after the work began."""
    with opened(path) as (content, stored):
        # Ending with a line, a block never has just the first half of its only accent.
        blocks = iter(lambda: content.read(_BLOCK_BYTES) + content.readline(_BLOCK_BYTES), b"")
        taken = 0
        for text in _as_text(blocks, display_name(path), encoding, notes, errors="replace"):
            position = stored.tell() if stored.seekable() else taken + len(text)
            yield text, position - taken
            taken = position


def _as_text(
    blocks: Iterable[bytes], name: str, encoding: str | None, notes: Notes, errors: str
) -> Iterator[str]:
    """A file is one block, or several if it is streamed."""
    import chardet

    decoder = _decoder(encoding, errors) if encoding else None
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    is_settled = decoder is not None
    for number, block in enumerate(itertools.chain(blocks, [b""])):
        if not number:
            refuse_foreign(block, name)
        if decoder is None or (block and not is_settled):
            encoding = chardet.detect(
                block,
                max_bytes=sys.maxsize,  # with any nearer limit, chardet copies the block
                include_encodings=_ENCODINGS,
                no_match_encoding=None,
                compat_names=False,
            )["encoding"]
            if encoding is None:
                raise InputError(f"{name} does not look like text. If it is, give its --encoding.")
            decoder = _decoder(encoding, errors)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            raise InputError(
                f"{name} is not in {encoding} ({error}). Give its --encoding."
            ) from error
        # Plain ASCII is UTF-8 as much as anything, and says nothing about the blocks to come.
        if not is_settled and not (text.isascii() and len(text) == len(block)):
            is_settled = True
            if encoding not in ("utf-8", "utf-8-sig"):
                notes.add(f"Read {name} as {encoding}. If letters look wrong, give --encoding.")
        if errors == "replace" and "\ufffd" in text:
            notes.add(f"Some bytes of {name} are not {encoding}. Check its --encoding.")
        yield line_ends.decode(text if number else text.removeprefix("\ufeff"), final=not block)


def _decoder(encoding: str, errors: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs such as hex and zip too
        return codecs.getincrementaldecoder(encoding)(errors)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"There is no encoding {encoding!r}. Common ones are utf-8, utf-16 and cp1252."
        ) from error
