"""`clustergauge stop`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli.flags import Encoding, Output, Sheet, with_groups
from clustergauge.cli.rule_flags import RuleFlags
from clustergauge.cli.specs import input_files


@with_groups
def command(
    curve: Annotated[Path, typer.Argument(help="A table with a row for each k.")],
    *,
    column: Annotated[
        str | None, typer.Option(help="The criterion's column, if there are several.")
    ] = None,
    criterion: Annotated[
        str | None,
        typer.Option(
            help="i1, i2, e1, h1, h2, wss (inertia), or an index such as silhouette or bic.",
            show_default="the column's name",
        ),
    ] = None,
    n: Annotated[int | None, typer.Option("--n", help="The number of rows clustered.")] = None,
    n_features: Annotated[
        int | None, typer.Option(help="The number of columns clustered, for Krzanowski-Lai.")
    ] = None,
    k_column: Annotated[str | None, typer.Option(help="The column of k.", show_default="k")] = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="For gap: a table of k and the criterion on unclustered references.",
        ),
    ] = None,
    rules: RuleFlags,
    sheet: Sheet = None,
    encoding: Encoding = None,
    output: Output,
) -> None:
    """Choose the number of clusters from a criterion's curve over k."""
    from clustergauge.selection.stopping import stopping_rules

    output.check(input_files(curve, reference))
    keywords: dict[str, Any] = {"criterion": criterion, **vars(rules)}  # checked by the function
    result = stopping_rules(
        curve,
        n=n,
        n_features=n_features,
        column=column,
        k_column=k_column,
        reference=reference or None,
        sheet=sheet,
        encoding=encoding,
        **keywords,
    )
    output.emit(result)
