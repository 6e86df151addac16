"""Score the communities of a graph."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.graphs.communities import classes_of, communities_of
from clustergauge.data.graphs.graph import Graph
from clustergauge.data.graphs.reading import as_graph
from clustergauge.data.partition import NoisePolicy, Partition
from clustergauge.data.subject import Subject
from clustergauge.errors import InputError, Notes, counted
from clustergauge.measures.catalog import MeasureNames, catalog, find_measure, measure_names
from clustergauge.measures.declaration import Kind, Measure, score_of
from clustergauge.runtime.lazy import lazy
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.evaluation import Evaluation, evaluation_of
from clustergauge.scoring.options import ScoringOptions, check_measures, default_panel
from clustergauge.scoring.panel import score_labelings
from clustergauge.tallies.communities import CommunityTallies, community_tallies

AS_MATRIX = (
    "Pass its matrix as graph=networkx.to_scipy_sparse_array(G), or from igraph's "
    "get_adjacency_sparse, with X=None and a label for each node in the graph's order."
)
_KINDS: tuple[Kind, ...] = ("graph", "external")
_NOISE_TREATMENTS = {
    "drop": "leave out, with their edges",
    "cluster": "keep as one community",
    "singletons": "count each as a community",
}
# Those of `evaluate`'s keywords that mean the same for a graph, and those that change nothing.
_SHARED = ("truth", "measures", "noise", "noise_label", "base", "encoding", "n_jobs")
_HARMLESS = ("exact", "random_state")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphEvaluation(Evaluation):
    """The scores of a graph's communities: an `Evaluation` whose rows are the nodes.

    `result["modularity"]` is a score's value, and so is `result["coverage"]`, the share of the
    edges that lie inside communities.

    Attributes
    ----------
    measures : dict of Score
        Each score by name, with `.value`, and with `.reason` where it is undefined.
    n, n_edges : int
        The nodes and the edges of the whole graph.
    k : int
        The communities besides noise.
    coverage : float
        The share of the nodes that are not noise. It is not the measure of that name.
    directed, weighted : bool
        Whether the edges' directions, and unequal weights, were used.
    clusters : dict of arrays
        A line per community: its `size`, `edges_inside`, `edges_across`, `conductance`, whether
        it is `connected`, and its connected `pieces`; with a truth, as for an `Evaluation`.
    points : dict of arrays
        A line per `node`, with its `cluster`; with a truth, its `class` and whether it is `wrong`.
    contingency, counts, features, row_ids
        As for an `Evaluation`.
    notes : list of str
        What was done to the input, and what to bear in mind when reading the scores.
    settings : dict
        The options that were used.
    """

    _kind = "graph"

    n_edges: int
    directed: bool
    weighted: bool

    @lazy
    def points(self) -> Columns:
        """The table with a line per node, which is made when it is first asked for."""
        columns = {name: column for name, column in self._rows.table().items() if name != "row"}
        return {"node": np.asarray(self.row_ids["node"])} | columns

    def _content(self) -> dict[str, Any]:
        content = super()._content()
        del content["coverage"]  # it would be taken for the measure
        graph = {name: getattr(self, name) for name in ("n_edges", "directed", "weighted")}
        return {"n": self.n, "n_noise": self._rows.partition.noise_size} | graph | content


def evaluate_graph(
    graph: Any,
    communities: Any,
    *,
    truth: Any = None,
    measures: MeasureNames = None,
    weight: str | None = "weight",
    directed: bool | None = None,
    resolution: float = 1.0,
    noise: NoisePolicy | None = None,
    noise_label: object = -1,
    base: float = math.e,
    encoding: str | None = None,
    n_jobs: int | None = None,
) -> GraphEvaluation:
    """Score the communities of a graph: modularity, coverage, conductance and connectedness.

    `evaluate` hands a graph of networkx or igraph on to this function.

    Parameters
    ----------
    graph : networkx or igraph graph, matrix, list, data frame or path
        A square matrix, sparse or dense, holds weights, and its nodes are 0, 1, 2... A list of
        edges has rows of (source, target) or (source, target, weight). In a table, the ends are
        in the columns source and target, from and to, or else the first two.
    communities : array-like, mapping, list of sets, data frame or str
        A label for each node, in the graph's order; a mapping or a pandas series from node to
        label; sets of nodes; igraph's clustering; a table of nodes and labels, or its file as FILE
        or FILE:COLUMN; or the name of an attribute of the nodes. Every node needs just one.
    truth : optional
        The true classes, in any form that `communities` takes. A node may lack one.
    measures : str or list of str, optional
        Names of measures of graphs or against the truth, or "all". By default, a short panel.
    weight : str or None, default "weight"
        The edges' attribute or column that holds their weights, if they have it. None counts each
        edge once.
    directed : bool, optional
        By default as the graph says. A matrix is directed unless it is symmetric, and a list of
        edges is undirected.
    resolution : float, default 1
        Of the modularity. Above 1 it favours smaller communities.
    noise : {"drop", "cluster", "singletons"}, optional
        How noise nodes count. By default they are left out with their edges, and kept as one group
        against the truth.
    noise_label : hashable or None, default -1
        The label that marks noise, or None if no label does.
    base : float, default e
        Of the logarithm in entropies; 2 gives bits.
    encoding : str, optional
        Of text files, such as "cp1252". By default it is detected.
    n_jobs : int, optional
        Threads, for the scores against the truth; by default every core.

    Returns
    -------
    GraphEvaluation
        The scores, a table of the communities, and notes on how the input was read.

    Examples
    --------
    >>> import clustergauge as cg
    >>> edges = ["ab", "bc", "ca", "cd", "de", "ef", "fd"]
    >>> result = cg.evaluate_graph([tuple(edge) for edge in edges], [set("abc"), set("def")])
    >>> round(result["modularity"], 3), result.clusters["conductance"].round(3).tolist()
    (0.357, [0.143, 0.143])
    """
    if not (isinstance(resolution, numbers.Real) and 0 <= float(resolution) < math.inf):
        raise InputError(f"resolution is {resolution!r}. Give a number of 0 or more; 1 is usual.")
    options, notes = ScoringOptions.checked(n_jobs=n_jobs, noise=noise, base=base), Notes()
    read = as_graph(graph, weight, directed, encoding, notes)
    read, given = communities_of(read, communities, encoding, notes)
    given = given.with_noise_label(noise_label, notes)
    classes = None if truth is None else classes_of(read, truth, encoding, notes)
    dataset = Dataset(read.n, labelings={"labels": given}, truth=classes, ids={"node": read.nodes})
    chosen = _chosen(measures, read, dataset)
    external = [measure for measure in chosen if measure.kind == "external"]
    check_measures(external, dataset, options.internal_noise)
    scored = score_labelings(dataset, external, options)["labels"]
    tallies = community_tallies(read, given.with_noise(options.internal_noise), resolution)
    settings = {"weight": weight, "directed": read.directed, "resolution": resolution}
    settings |= {"noise": options.noise, "noise_label": noise_label, "base": base}
    plain = evaluation_of(scored, notes, settings, 0, None, Subject.of(graph, communities, truth))
    own = {m.name: score_of(m, tallies) for m in chosen if m.kind == "graph"}
    if given.noise is not None:
        notes.add(_noise_note(given, options, has_truth=bool(external)))
    changed = {
        "measures": own | plain.measures,
        "clusters": _with_edges(plain.clusters, given, options.internal_noise, tallies),
        "notes": [*map(str, notes), *plain._hints.notes()],
    }
    parts = {field.name: getattr(plain, field.name) for field in fields(plain)} | changed
    weighted = read.weights is not None
    return GraphEvaluation(
        **parts, n_edges=len(read.ends), directed=read.directed, weighted=weighted
    )


def evaluate_as_graph(keywords: Mapping[str, Any], defaults: Mapping[str, Any]) -> GraphEvaluation:
    """From the arguments of `evaluate`, of which those for rows of features are refused."""
    for name in sorted(defaults.keys() - {*_SHARED, *_HARMLESS}):
        value, usual = keywords[name], defaults[name]
        if type(value) is not type(usual) or value != usual:
            raise InputError(
                f"{name} does not apply where X is a graph. Leave it out. For the weights and "
                "directions of edges, see evaluate_graph."
            )
    return evaluate_graph(keywords["X"], keywords["labels"], **{n: keywords[n] for n in _SHARED})


def _chosen(measures: MeasureNames, graph: Graph, dataset: Dataset) -> list[Measure]:
    if measures is None:
        weighted = ["weighted_coverage"] * (graph.weights is not None)
        names = ["modularity", "coverage", *weighted, "mean_conductance", *default_panel(dataset)]
    elif (names := measure_names(measures)) == ["all"]:
        kinds = _KINDS[:1] if dataset.truth is None else _KINDS
        return [measure for measure in catalog().values() if measure.kind in kinds]
    return list(dict.fromkeys(find_measure(name, _KINDS) for name in names))


def _with_edges(
    columns: Columns, given: Partition, policy: NoisePolicy, tallies: CommunityTallies
) -> Columns:
    """Noise has a line only where it is one community."""
    own: Columns = {
        "edges_inside": tallies.edges_inside,
        "edges_across": tallies.edges_across,
        "conductance": tallies.conductances,
        "connected": tallies.pieces == 1,
        "pieces": tallies.pieces,
    }
    if given.noise is not None and policy != "cluster":
        own = {name: column[: given.n_clusters] for name, column in own.items()}
        if len(columns["size"]) == given.k:
            columns = {name: np.delete(column, given.noise) for name, column in columns.items()}
    return {name: columns[name] for name in ("cluster", "size")} | own | columns


def _noise_note(given: Partition, options: ScoringOptions, has_truth: bool) -> str:
    note = (
        f"The label {given.names[given.noise]} marks {counted(int(given.noise_size), 'node')} as "
        f"noise, which the measures of the graph {_NOISE_TREATMENTS[options.internal_noise]}."
    )
    kept = " Those against the truth keep them as one group."
    return note + kept * (has_truth and options.noise is None)
