"""The flags that `stop` and `choose-k` share."""

from dataclasses import dataclass
from typing import Annotated

import typer

from clustergauge.rules.gap import SELECTIONS
from clustergauge.rules.pk import PK1_THRESHOLD


@dataclass(frozen=True)
class RuleFlags:
    gap_selection: Annotated[
        str, typer.Option(help=f"How to read the gap curve: {', '.join(SELECTIONS)}.")
    ] = SELECTIONS[0]
    pk1_threshold: Annotated[
        float, typer.Option(help="PK1 answers the last k whose score is not above this.")
    ] = PK1_THRESHOLD
    compat: Annotated[
        str | None,
        typer.Option(help="'senseclusters' gives that program's answers, defects and all."),
    ] = None
    delta: Annotated[
        int | None,
        typer.Option(help="With --compat: end at a gain of this many units of the third digit."),
    ] = None
    precision: Annotated[
        int | None,
        typer.Option(help="With --compat: decimals kept at each step.", show_default="4"),
    ] = None
