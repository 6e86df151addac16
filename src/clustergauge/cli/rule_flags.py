"""The flags that `stop` and `choose-k` share."""

from typing import Annotated

import typer

from clustergauge.rules.gap import SELECTIONS

GapSelection = Annotated[
    str, typer.Option(help=f"How to read the gap curve: {', '.join(SELECTIONS)}.")
]
Pk1Threshold = Annotated[
    float, typer.Option(help="PK1 answers the last k whose score is not above this.")
]
Compat = Annotated[
    str | None, typer.Option(help="'senseclusters' gives that program's answers, defects and all.")
]
Delta = Annotated[
    int | None,
    typer.Option(help="With --compat: end at a gain of this many units of the third digit."),
]
Precision = Annotated[
    int | None, typer.Option(help="With --compat: decimals kept at each step.", show_default="4")
]
