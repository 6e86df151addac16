"""What a result says about itself, as plain data that every view can draw."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from clustergauge.runtime.arrays import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Table:
    """Columns of raw values; the views format them. Rows past `max_rows` are only counted.

    On a page a `compact` table scrolls sooner, which keeps what follows it in sight. One that
    `is_heat_map` has shaded cells, and keeps its first column in sight.
    """

    title: str
    columns: Mapping[str, Column]
    caption: str = ""
    max_rows: int | None = 40
    warning_columns: Sequence[str] = ()
    compact: bool = False
    is_heat_map: bool = False

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Heading:
    """Opens a section of the page."""

    text: str


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: object
    remark: str = ""


@dataclass(frozen=True)
class KeyFigures:
    """The few numbers to take away, set large."""

    figures: Sequence[KeyFigure]


@dataclass(frozen=True, kw_only=True)
class Chart:
    """What the kinds in `charts` share. The caption says how to read the chart."""

    title: str
    caption: str = ""
    x_label: str = ""
    y_label: str = ""
    small: bool = False  # one of many, three to a row
    key: Sequence[tuple[str, int | None]] = ()  # on a page: names too long for a legend, by colour


@dataclass(frozen=True)
class Card:
    """One topic or cluster: a cloud of weighted `words`, `warnings`, (source, text) quotes and
    (heading, text) facts. `colour` is the cluster's place in the palette."""

    title: str
    remark: str = ""
    words: Mapping[str, float] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    quotes: Sequence[tuple[str, str]] = ()
    facts: Sequence[tuple[str, str]] = ()
    colour: int | None = None


@dataclass(frozen=True)
class Cards:
    """Those past the first `n_open` are folded away."""

    cards: Sequence[Card]
    caption: str = ""
    n_open: int | None = None


@dataclass(frozen=True)
class Embedded:
    """A fragment of HTML with its own style and script. Its maker has escaped users' text.

    `draw` gives it a plot too, by default on a figure of `size` inches.
    """

    title: str
    html: str
    caption: str = ""
    draw: "Callable[[Axes], object] | None" = None
    size: tuple[float, float] = (8, 8)


@dataclass(frozen=True)
class OnPage:
    """Blocks that are made only for a page or a plot. Other views show `instead`."""

    make: "Callable[[], Iterable[Block]]"
    instead: "Sequence[Block]" = ()


Block: TypeAlias = Table | Paragraph | Heading | KeyFigures | Chart | Cards | Embedded | OnPage


@dataclass(frozen=True)
class Document:
    """The verdict in plain words, then the evidence, then notes and settings.

    A page sets its `headline` large above the verdict. By default that is the first sentence.
    A notebook shows what a terminal does, unless `notebook_blocks` makes others for it.
    `details` did not bear on the verdict: they follow a page's notes, and text has them only if
    asked. A plot is the first chart among `plot_blocks`, or else on the page.
    """

    title: str
    verdict: str
    blocks: Sequence[Block] = ()
    notes: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    headline: str = ""
    notebook_blocks: Callable[[], Iterable[Block]] | None = None
    details: Sequence[Block] = ()
    plot_blocks: Sequence[Block] = ()


def for_text(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from block.instead if isinstance(block, OnPage) else [block]


def for_page(blocks: Iterable[Block]) -> Iterator[Block]:
    """Each is made as it is reached, so a plot pays for nothing after its chart."""
    heading = None
    for block in _made(blocks):
        if isinstance(block, Heading):
            heading = block  # a section with nothing in it is left out
        else:
            yield from [heading, block] if heading else [block]
            heading = None


def _made(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _made(block.make()) if isinstance(block, OnPage) else [block]
