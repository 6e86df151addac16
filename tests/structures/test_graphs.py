"""Communities of graphs, against networkx."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import io, sparse
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.data.graphs import objects
from clustergauge.reports.display import describe
from clustergauge.reports.views.document import KeyFigures
from tests.views.samples import page_blocks

KARATE = nx.karate_club_graph()
LABELS = [node % 3 if node > 20 else int(node > 8) for node in KARATE]


def sets_of(graph, labels):
    return [
        {n for n, own in zip(graph, labels, strict=True) if own == c} for c in np.unique(labels)
    ]


def assert_as_networkx(result, graph, labels, weight="weight", resolution=1):
    sets = sets_of(graph, labels)
    assert result["modularity"] == pytest.approx(
        nx.community.modularity(graph, sets, weight, resolution), abs=1e-12
    )
    assert result["coverage"] == pytest.approx(nx.community.partition_quality(graph, sets)[0])
    conductances = [nx.conductance(graph, nodes, weight=weight) for nodes in sets]
    assert result.clusters["conductance"] == pytest.approx(conductances)
    assert result["mean_conductance"] == pytest.approx(np.mean(conductances))
    pieces = [nx.number_connected_components(nx.Graph(graph.subgraph(nodes))) for nodes in sets]
    assert result.clusters["pieces"].tolist() == pieces
    assert result.clusters["connected"].tolist() == [count == 1 for count in pieces]
    assert (result.n, result.n_edges) == (len(graph), graph.number_of_edges())


def random_graph(kind, name=lambda node: node):
    """With loops, a lone node, edges without a weight, and nodes out of order."""
    rng, graph = np.random.default_rng(1), kind()
    graph.add_nodes_from(map(name, rng.permutation(41).tolist()))
    for edge, (a, b) in enumerate(rng.integers(0, 40, (150, 2)).tolist()):
        graph.add_edge(name(a), name(b), **({"weight": rng.random()} if edge % 7 else {}))
    assert nx.number_of_selfloops(graph)
    return graph, rng.integers(0, 4, 41)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("name", [int, str, lambda node: (node, "x")], ids=["int", "str", "tuple"])
def test_each_kind_of_graph(kind, name):
    graph, labels = random_graph(kind, name)
    assert_as_networkx(cg.evaluate(graph, sets_of(graph, labels)), graph, labels)
    plain = cg.evaluate_graph(graph, labels, weight=None, resolution=1.7)
    assert_as_networkx(plain, graph, labels, None, 1.7)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_matrices_and_lists_of_edges(kind):
    graph, labels = random_graph(kind)
    matrix, directed = nx.to_scipy_sparse_array(graph), graph.is_directed()
    rounded = matrix * (1 + 1e-15 * np.tri(41))
    for form in (matrix, matrix.tocoo(), sparse.csc_matrix(matrix), matrix.toarray(), rounded):
        assert_as_networkx(cg.evaluate_graph(form, labels), graph, labels)
    edges, by_node = (
        list(graph.edges(data="weight", default=1)),
        dict(zip(graph, labels, strict=True)),
    )
    frame = pd.DataFrame(edges, columns=["from", "to", "weight"]).iloc[:, ::-1]
    for form in (edges, np.array(edges), iter(graph.edges(data=True)), frame, pl.DataFrame(frame)):
        assert_as_networkx(cg.evaluate_graph(form, by_node, directed=directed), graph, labels)


def test_a_stored_zero_is_no_edge_and_the_matrix_is_untouched():
    matrix = sparse.csr_array(([1.0, 0.0, 1.0, 0.0], [1, 2, 0, 0], [0, 2, 3, 4]))
    result = cg.evaluate_graph(matrix, [0, 0, 0])
    assert (result.n_edges, result.clusters["pieces"].tolist(), matrix.nnz) == (1, [2], 4)


def test_a_view_of_a_graph():
    view = KARATE.subgraph(range(3, 34))
    assert_as_networkx(cg.evaluate(view, LABELS[3:]), view, LABELS[3:])


def test_igraph():
    igraph = pytest.importorskip("igraph", reason="igraph is under the GPL, and never required")
    graph = igraph.Graph.from_networkx(KARATE)
    assert_as_networkx(cg.evaluate(graph, igraph.VertexClustering(graph, LABELS)), KARATE, LABELS)
    tree = graph.community_fastgreedy("weight")
    assert_as_networkx(cg.evaluate(graph, tree), KARATE, tree.as_clustering().membership)
    graph.vs["name"] = [f"n{node}" for node in KARATE]
    named = dict(zip(graph.vs["name"], LABELS, strict=True))
    assert cg.evaluate(graph, named)["modularity"] == pytest.approx(
        graph.modularity(LABELS, "weight")
    )


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_an_igraph_graph_of_any_kind(kind):
    igraph = pytest.importorskip("igraph", reason="igraph is under the GPL, and never required")
    source, labels = random_graph(kind)
    graph = igraph.Graph.from_networkx(source)
    assert_as_networkx(cg.evaluate(graph, labels), source, labels)
    graph.es[9]["weight"] = float("nan")
    with pytest.raises(cg.InputError, match="from {} to {} is nan".format(*graph.es[9].tuple)):
        cg.evaluate(graph, labels)


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_a_graph_that_is_read_in_several_blocks(kind, monkeypatch):
    monkeypatch.setattr(objects, "_ENTRIES_PER_BLOCK", 8)
    graph, labels = random_graph(kind)
    assert_as_networkx(cg.evaluate(graph, labels), graph, labels)


@pytest.mark.parametrize(
    "graph",
    [KARATE, list(KARATE.edges(data=True)), list(KARATE.edges), np.array(KARATE.edges)],
    ids=["graph", "list", "pairs", "array of pairs"],
)
def test_a_misspelled_weight_is_refused(graph):
    with pytest.raises(cg.InputError, match="No edge has the attribute 'wieght'"):
        cg.evaluate_graph(graph, LABELS, weight="wieght")


def test_each_form_of_communities():
    graph, sets = KARATE.copy(), sets_of(KARATE, LABELS)
    backwards = dict(reversed(list(enumerate(LABELS))))
    nx.set_node_attributes(graph, backwards, "group")
    table = pd.DataFrame({"label": backwards.values(), "node": backwards.keys()})
    forms = [np.array(LABELS), backwards, pd.Series(backwards), pd.Series(LABELS), table, "group"]
    forms += [iter(sets), [sorted(nodes) for nodes in sets], dict(zip("abc", sets, strict=True))]
    for form in forms:
        assert_as_networkx(cg.evaluate(graph, form), KARATE, LABELS)


def test_the_truth_and_the_tables():
    result = cg.evaluate(KARATE, LABELS, truth="club", measures="all")
    clubs = [club for _, club in KARATE.nodes(data="club")]
    assert result["adjusted_rand"] == pytest.approx(adjusted_rand_score(clubs, LABELS))
    assert result.to_polars("points")["class"].to_list() == clubs
    assert result.to_pandas("points")["node"].tolist() == list(KARATE)
    assert "silhouette" not in result
    json.dumps(result.to_dict(), allow_nan=False)


def test_noise_is_left_out_with_its_edges_unless_asked():
    labels = np.where(np.arange(34) % 9, LABELS, -1)
    kept = np.flatnonzero(labels >= 0)
    for truth in (None, "club"):
        result = cg.evaluate(KARATE, labels, truth=truth)
        expected = cg.evaluate(
            KARATE.subgraph(kept.tolist()), dict(zip(kept, labels[kept], strict=True))
        )
        assert result["modularity"] == pytest.approx(expected["modularity"])
        assert result.to_pandas("clusters")["cluster"].tolist() == [0, 1, 2]
    assert_as_networkx(cg.evaluate(KARATE, labels, noise="cluster"), KARATE, labels)
    alone = sets_of(KARATE, np.where(labels < 0, np.arange(10, 44), labels))
    result = cg.evaluate(KARATE, labels, noise="singletons")
    assert result["modularity"] == pytest.approx(nx.community.modularity(KARATE, alone))
    assert "4 nodes as noise" in result.notes[-1]


def test_no_score_is_invented():
    for result in (cg.evaluate(nx.empty_graph(3), [0, 0, 1]), cg.evaluate(KARATE, [-1] * 34)):
        assert not any(score.defined for score in result.measures.values())
        assert "undefined" in str(result)
    whole = cg.evaluate(KARATE, [set(KARATE)])
    assert (whole["modularity"], whole.measures["mean_conductance"].defined) == (0, False)


@pytest.mark.filterwarnings("ignore:The graph's diagonal")
def test_rows_keep_their_measures():
    matrix = nx.to_scipy_sparse_array(KARATE)
    assert "silhouette" in cg.evaluate(matrix, LABELS)
    beside = cg.evaluate(None, LABELS, graph=matrix, measures="all")
    assert "modularity" not in beside
    affinity = beside["modularity_affinity"]
    assert affinity == pytest.approx(cg.evaluate_graph(matrix, LABELS)["modularity"])
    with pytest.raises(cg.InputError, match="metric does not apply"):
        cg.evaluate(KARATE, LABELS, metric="cosine")


PATH = nx.path_graph("abcd")
HALVES = [{"a", "b"}, {"c", "d"}]


@pytest.mark.parametrize(
    ("graph", "communities", "message"),
    [
        (PATH, [{"a", "b"}, {"c"}], "no community for the node 'd'"),
        (PATH, {"a": 0, "c": 1}, r"no community for 2 nodes \('b', 'd'\)"),
        (PATH, [0, None, 1, 1], "no community for the node 'b'"),
        (PATH, [0, 0, 1], "4 nodes, but communities has 3 labels"),
        (PATH, [{"a", "b", "c"}, {"c", "d"}], "the node 'c' has two labels, 0 and 1"),
        (PATH, [{"a", "b"}, {"c", "d", "e"}], "does not have the node 'e'"),
        (PATH, {"a", "b"}, "one set of nodes"),
        (PATH, "colour", "no file or attribute"),
        (nx.Graph([("a", "b", {"weight": -1})]), [0, 1], "from 'a' to 'b' is -1"),
        (nx.Graph([("a", "b", {"weight": "far"})]), [0, 1], "from 'a' to 'b' is 'far'"),
        (nx.Graph([("a", "b", {"weight": 10**400})]), [0, 1], "from 'a' to 'b' is 1000"),
        (nx.Graph(), [], "no nodes"),
        (list(PATH.edges), [0, 0, 1, 1], "have no order"),
        ([(0, 1), (1, 2)], [0, 0], "no community for the node 2"),
        ([("a", "b"), ("c", None)], HALVES, "row 1 .* lacks an end"),
        ([("a", "b"), "c"], HALVES, "Edge 1"),
        (sparse.csr_array([[0, np.nan], [1, 0]]), [0, 1], "row 0, column 1 is nan"),
        (sparse.csr_array((4, 5)), [0, 1], "square"),
        (np.eye(3), [0, 1, 1], "could be a matrix or a list"),
        (object(), [0], "cannot be read"),
    ],
)
def test_bad_input_is_refused_at_its_place(graph, communities, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate_graph(graph, communities)


@pytest.mark.parametrize("form", ["csv", "bare.csv", "weighted.txt", "edges", "npz", "mtx"])
@pytest.mark.parametrize("prefix", ["", "n"])
def test_the_command_reads_each_file(cli, tmp_path, form, prefix):
    path, members = tmp_path / f"graph.{form}", tmp_path / "members.csv"
    is_matrix = form in ("npz", "mtx")
    graph = KARATE if is_matrix else nx.relabel_nodes(KARATE, lambda node: f"{prefix}{node}")
    if is_matrix:
        (sparse.save_npz if form == "npz" else io.mmwrite)(path, nx.to_scipy_sparse_array(graph))
    elif form.endswith("csv"):
        nx.to_pandas_edgelist(graph).to_csv(path, index=False, header=form == "csv")
    else:
        (nx.write_edgelist if form == "edges" else nx.write_weighted_edgelist)(graph, path)
        path.write_text(f"# a comment of some words\n{path.read_text()}")
    table = pd.DataFrame({"member": list(graph), "community": [f"c{c}" for c in LABELS]})
    table[::-1].to_csv(members, index=False, header=form == "csv")
    found = cli("graph", path, "--labels", members, "--json").json
    expected = nx.community.modularity(KARATE, sets_of(KARATE, LABELS))
    assert found["measures"]["modularity"]["value"] == pytest.approx(expected)
    assert (found["n"], found["n_edges"]) == (34, 78)


SETS = [sorted(group) for group in sets_of(KARATE, LABELS)]
FILES_OF_COMMUNITIES = {
    "spaces.txt": "# found\n" + "\n".join(" ".join(map(str, group)) for group in SETS),
    "tabs.cmty": "\r\n".join("\t".join(map(str, group)) for group in SETS),
    "lists.json": json.dumps(SETS),
    "named.json": json.dumps(dict(zip("abc", SETS, strict=True))),
    "mapping.json": json.dumps(dict(reversed(list(enumerate(LABELS))))),
    "pairs.json": json.dumps(list(enumerate(LABELS))),
    "columns.json": json.dumps({"member": list(KARATE), "group": LABELS}),
    "labels.json": json.dumps(LABELS),
    "wide.txt": "node community age\n" + "".join(f"{n} {c} 7\n" for n, c in enumerate(LABELS)),
}


@pytest.mark.parametrize("name", FILES_OF_COMMUNITIES)
def test_a_file_may_hold_sets_or_labels(tmp_path, name):
    (tmp_path / name).write_text(FILES_OF_COMMUNITIES[name])
    assert_as_networkx(cg.evaluate_graph(KARATE, tmp_path / name), KARATE, LABELS)


@pytest.mark.parametrize(
    ("sets", "message"),
    [("0 1 2\n2 3 4\n", "the node 2 has two labels"), ("0 1 2\n3\n", "community for the node 4")],
)
def test_a_file_of_sets_must_place_each_node_once(tmp_path, sets, message):
    (tmp_path / "sets.txt").write_text(sets)
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate_graph(nx.path_graph(5), tmp_path / "sets.txt")


def test_a_bad_weight_in_a_file_is_named_by_its_line(cli, tmp_path):
    (edges := tmp_path / "edges.txt").write_text("# roads\na b 1\n\nb c ?\n")
    (members := tmp_path / "members.txt").write_text("a 0\nb 0\nc 1\n")
    assert f"row 4 of {edges} is '?'" in cli("graph", edges, "--labels", members).err
    assert cli("graph", edges, "--labels", members, "--weight", "none", "--json").json["k"] == 2


def test_the_page_and_the_plot():
    names = {node: "<b>$x$" if label else "plain" for node, label in enumerate(LABELS)}
    page = cg.evaluate(KARATE, names).to_html()
    assert ("<b>$x$" in page, "&lt;b&gt;$x$" in page) == (False, True)
    ring = cg.evaluate(nx.cycle_graph(120), np.arange(120) // 3)
    (dots,) = ring.plot(Figure().add_subplot()).lines
    assert dots.get_ydata() == pytest.approx([1 / 3] * 40)


def test_the_key_figure_is_the_share_that_the_headline_gives():
    result = cg.evaluate(KARATE, "club")
    (figures,) = (b for b in page_blocks(result) if isinstance(b, KeyFigures))
    shown = {figure.label: figure.value for figure in figures.figures}
    assert f"{shown['weighted_coverage']:.0%} of the weight" in describe(result).headline
    assert "coverage" not in shown


def test_a_page_lists_as_many_communities_as_it_says():
    edges = np.column_stack([np.arange(2399), np.arange(1, 2400)])
    page = cg.evaluate_graph(edges, np.arange(2400) // 2).to_html()
    table, caption = page.split('aria-label="Communities"')[1].split("</table>")[:2]
    assert table.count("<tr><td") == 1000
    assert ">Shown: the 1,000 largest of 1,200." in caption


def test_a_graph_in_the_wrong_call_is_sent_to_the_right_one():
    with pytest.raises(cg.InputError, match="without communities"):
        cg.evaluate(KARATE)
    with pytest.raises(cg.InputError, match=r"evaluate\(graph, communities\)"):
        cg.compare(KARATE, {"a": LABELS, "b": LABELS[::-1]})


def test_the_advice_on_comparing_communities_works():
    labelings = {"a": LABELS, "b": LABELS[::-1]}
    for X, graph in ((KARATE, None), (None, KARATE)):
        with pytest.raises(cg.InputError, match=r"graph=networkx.to_scipy_sparse_array\(G\)"):
            cg.compare(X, labelings, graph=graph)
    result = cg.compare(None, labelings, graph=nx.to_scipy_sparse_array(KARATE))
    assert result["a"][result.measure] == pytest.approx(cg.evaluate(KARATE, LABELS)["modularity"])
    sets = sets_of(KARATE, LABELS)
    with pytest.raises(cg.InputError) as refusal:
        cg.agreement([sets, sets])
    assert eval(str(refusal.value).partition("labels as ")[2][:-1], {"sets": sets}) == LABELS
