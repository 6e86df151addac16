"""How an explanation describes itself: who the clusters are, and how well they can be kept."""

from itertools import compress

from clustergauge.errors import counted, listed
from clustergauge.explaining.explanation import Explanation
from clustergauge.measures.interval import Interval
from clustergauge.reports.clusters import descriptions, heat_map_chart, map_blocks, overview
from clustergauge.reports.views.cells import percent
from clustergauge.reports.views.document import Document, Heading, OnPage, Paragraph

_MOST_NAMED, _MOST_COLUMNS_NAMED = 3, 8


def describe(result: Explanation) -> Document:
    headline, rest = _verdict(result)
    blocks = [
        Paragraph(_subject(result)),
        Heading("The clusters"),
        overview(result, "The clusters"),
        *descriptions(result),
        Heading("Map"),
        OnPage(lambda: map_blocks(result)),
        Heading("New rows"),
        Paragraph(_model(result)),
    ]
    return Document(
        "Who are the clusters?",
        f"{headline} {rest}".strip(),
        blocks,
        result.notes,
        result.settings,
        headline=headline,
        plot_blocks=[OnPage(lambda: heat_map_chart(result))],
    )


def _verdict(result: Explanation) -> tuple[str, str]:
    k, n_named = result.k, sum(result._is_named)
    if k == 1 and not n_named:
        return "There is only one cluster, so nothing sets it apart.", ""
    if not n_named:
        if not result._phrases and not any(one.is_clustered for one in result._profile.variables):
            return f"{counted(k, 'cluster')}, with no columns or texts to name them by.", ""
        apart = "the 2 clusters apart" if k == 2 else f"any of the {k:,} clusters apart"
        return f"Nothing sets {apart}.", "Any differences are slight, or could be chance."
    order = sorted(result.sizes, key=lambda label: -result.sizes[label])
    shares = {one: percent(result.sizes[one] / result._n_rows).text for one in order}
    if k > 1 and shares[order[0]] == shares[order[-1]]:
        headline = f"{counted(k, 'cluster')}, each with {shares[order[0]]} of the rows."
        lead, shown = "They are" if k <= _MOST_NAMED else "Among them are", order[:_MOST_NAMED]
        rest = [f"{lead} {'; '.join(_called(result, one) for one in shown)}."]
    else:
        largest = f"{_called(result, order[0])}, with {shares[order[0]]} of the rows"
        headline = f"{counted(k, 'cluster')}. The largest is {largest}."
        parts = [f"{_called(result, one)}, with {shares[one]}" for one in order[1:_MOST_NAMED]]
        rest = [f"Next: {'; '.join(parts)}."] * (k > 1)
    if n_named < k:
        rest.append(f"Nothing stands out in {k - n_named:,} of them.")
    if result.mergeable:
        rest.append(_about_gaps(result))
    return headline, " ".join(rest)


def _called(result: Explanation, label: object) -> str:
    """A reader knows a cluster by its label if that is a word, and else by its name."""
    if not result._is_named[list(result.names).index(label)]:
        return f"cluster {label}"
    if isinstance(label, str) and any(map(str.isalpha, label)):
        return f"\u201c{label}\u201d ({result.names[label]})"
    return f"\u201c{result.names[label]}\u201d"


def _about_gaps(result: Explanation) -> str:
    if result.k == 2:
        return "No gap parts the two, so they are slices of the data more than separate groups."
    # Scattered rows, in which nothing stands out, have no gap to any cluster, and join none.
    named = set(compress(result.names, result._is_named))
    if {label for pair in result.mergeable if named >= set(pair) for label in pair} == named:
        return "Each shades into another, so they are slices of the data more than separate groups."
    return (
        f"{counted(len(result.mergeable), 'pair has', 'pairs have')} no gap, and could be merged."
    )


def _subject(result: Explanation) -> str:
    subject = result._subject
    labels = f" The labels are {subject.labels}." if subject.labels else ""
    where = f" of {subject.data}" if subject.data else ""
    return f"Based on {counted(result._n_rows, 'row')}{where}{features_in_words(result)}.{labels}"


def features_in_words(result: Explanation) -> str:
    """To follow the rows: " and 2 columns: a, b", the most telling first."""
    profile = result._profile
    order = profile.variable_of[(-profile.effects.size.max(axis=0)).argsort(kind="stable")]
    variables = (profile.variables[at] for at in dict.fromkeys(order.tolist()))
    names = [variable.name for variable in variables if variable.is_clustered]
    if names and result._recipe.schema is not None:
        return f" and {counted(len(names), 'column')}: {listed(names, _MOST_COLUMNS_NAMED)}"
    return f" and {counted(result._n_features, 'feature')}" if result._n_features else ""


def _model(result: Explanation) -> str:
    right, n_tested = result._recipe.tested
    low, high = Interval.wilson(share := right / max(n_tested, 1), max(n_tested, 1))
    return (
        f"A model places new rows by {result._recipe.method}. Of {counted(n_tested, 'row')} that "
        f"were left out in turn, it gave {share:.1%} their own label (95% interval: {low:.1%} to "
        f"{high:.1%}). To keep it: --save-model FILE, or result.model.save(path)."
    )
