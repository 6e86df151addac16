"""`clustergauge stop`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli import rule_flags
from clustergauge.cli.loading import Encoding, Sheet, file_and_column
from clustergauge.cli.output import AsJson, Html, check_html, emit
from clustergauge.errors import Notes
from clustergauge.rules import gap, pk


def command(
    curve: Annotated[Path, typer.Argument(help="A table with a row for each k.")],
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
        Path | None,
        typer.Option(help="For gap: a table of k and the criterion on unclustered references."),
    ] = None,
    gap_selection: rule_flags.GapSelection = gap.SELECTIONS[0],
    pk1_threshold: rule_flags.Pk1Threshold = pk.PK1_THRESHOLD,
    compat: rule_flags.Compat = None,
    delta: rule_flags.Delta = None,
    precision: rule_flags.Precision = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Choose the number of clusters from a criterion's curve over k."""
    from clustergauge.analyses.choosing.stopping import stopping_rules
    from clustergauge.formats.tables.reading import read_table

    file, named = file_and_column(str(reference or ""))
    its_sheet = named if file and named else None
    inputs = [curve, file or reference]
    check_html(html, inputs)
    notes = Notes()
    result = stopping_rules(
        read_table(curve, sheet=sheet, encoding=encoding, notes=notes),
        n=n,
        criterion=criterion,
        n_features=n_features,
        column=column,
        k_column=k_column,
        reference=reference
        and read_table(file or reference, sheet=its_sheet, encoding=encoding, notes=notes),
        gap_selection=gap_selection,
        pk1_threshold=pk1_threshold,
        compat=compat,
        delta=delta,
        precision=precision,
    )
    emit(
        replace(result, notes=notes + result.notes),
        as_json=as_json,
        html=html,
        inputs=inputs,
    )
