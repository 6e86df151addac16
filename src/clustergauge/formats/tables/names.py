"""Gives each column of a table a name of its own."""

from collections import Counter

from clustergauge.formats.tables.layout import Row


def is_pattern(name: str) -> bool:
    """Whether Polars would take a column's name for a pattern that selects columns."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def column_names(header: Row, width: int) -> list[str]:
    """A distinct name for each column, whatever the header lacks or repeats."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for index in range(width):
        given = " ".join(header[index].split()) if index < len(header) else ""
        name = given = given or f"column {index + 1}"
        if is_pattern(name):
            name = f"{name} "
        while name in names:
            repeats[given] += 1
            name = f"{given} ({repeats[given] + 1})"
        names[name] = None
    return list(names)
