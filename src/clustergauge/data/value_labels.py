"""Decides whether the labelled codes of SPSS and Stata are numbers or categories."""

from dataclasses import replace

from clustergauge.data import ordinal
from clustergauge.errors import Notes, listed
from clustergauge.formats.tables.table import Table


def decoded(table: Table, notes: Notes) -> Table:
    """Codes become their words, as categories. Those of a flag or of ordered answers stay numbers,
    except for replies such as "Don't know", which become empty."""
    import polars as pl

    coded, columns, worded = table.origin.value_labels, [], []
    scales = ordinal.ranks_by_column({name: list(own.values()) for name, own in coded.items()})
    for name, labels in coded.items():
        column = table.frame[name]
        if name in scales:
            if unranked := {c: word for c, word in labels.items() if word not in scales[name]}:
                columns.append(column.replace(dict.fromkeys(unranked)))
                notes.changed(
                    f"Among ordered answers, {listed(unranked.values())} counts as empty."
                )
        elif set(labels) != {0, 1}:
            words = column.replace_strict(labels, default=None, return_dtype=pl.String)
            columns.append(words.cast(pl.Categorical))
            worded.append(name)
    if worded:
        notes.add(f"Read as categories, by the labels of their values: {listed(worded)}.")
    return replace(table, frame=table.frame.with_columns(columns)) if columns else table
