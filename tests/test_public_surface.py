"""What programs may rely on. Lines are added to public_surface.txt, and never changed or removed.

`python tests/test_public_surface.py >> tests/public_surface.txt` adds the lines that it lacks.
In a line, `[]` is any item of a list, and `*` any key that depends on the data or the call.
"""

import inspect
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer
from sklearn.cluster import AgglomerativeClustering

import clustergauge as cg
from clustergauge.cli.app import _build_app

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "examples"
# Every name that the calls below make up starts with "my". Numbers are k, clusters or topics.
OUR_OWN = re.compile(r"^my .*|(\b|(?<=^topic_))\d+$")
KEYED_BY_WORD = ("phrases", "saliency", "model.names")
# Their keys are public names, and their values all have one shape.
ALIKE = ("measures", "rules", "rankings", "series", "runners_up", "models", "agreement")


def parameters(name, function):
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        place = f" at {position}" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
        if p.default is not p.empty:
            yield f"{name}({p.name}={p.default!r}){place}"
        if p.default is p.empty or place:  # a default that comes later breaks no call
            yield f"{name}({p.name}){place}"


def generalised(key):
    return OUR_OWN.sub("*", str(key))


def is_result(value):
    return hasattr(value, "to_polars")


def contents(path, value, spelling="{}[{}]"):
    """The keys and attributes found at any depth below a value."""
    if isinstance(value, Mapping):
        by_word = path.endswith(KEYED_BY_WORD)
        for key, item in value.items():
            yield (keyed := spelling.format(path, "*" if by_word else generalised(key)))
            below = spelling.format(path, "*") if path.endswith(ALIKE) else keyed
            yield from contents(below, item, spelling)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from contents(f"{path}[]", item, spelling)
    elif is_result(value):
        yield f"{path} is a result of kind {value.to_dict()['kind']}"
    elif type(value).__module__.startswith("clustergauge"):
        yield from members(path, value)


def members(name, owner):
    for member in dir(owner):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(getattr(type(owner), member, None)):
                yield from parameters(f"{name}.{member}", getattr(owner, member))
            elif member != "settings":  # which the JSON lists
                with suppress(cg.InputError, AttributeError):  # this variant lacks it
                    yield from contents(f"{name}.{member}", getattr(owner, member))


def json_keys(name, result):
    for key, value in result.to_dict().items():
        yield f"{name} JSON {key}"
        yield from contents(f"{name} JSON {key}", value, "{}.{}")


def tables(name, result):
    with pytest.raises(cg.InputError, match="Choose from") as refusal:
        result.to_polars("?")
    for table in re.findall(r"\w+", str(refusal.value).partition("Choose from")[2]):
        yield f"{name} table {table}"
        frame = result.to_polars(table)
        yield from (f"{name} table {table}.{generalised(column)}" for column in frame.columns)
        if frame.width and frame.equals(result.to_polars()):
            yield f"{name} table {table} is the default"


def flags(name, command):
    yield from (f"{name} {flag}" for p in command.params for flag in p.opts + p.secondary_opts)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {word}", subcommand)


def clustering_results():
    labels = np.repeat([0, 1, 2], 20)
    x = np.random.default_rng(0).normal(size=(60, 2)) + 9 * labels[:, None]
    noisy = np.where(np.arange(60) % 9, labels, -1)
    yield "evaluate", cg.evaluate(x, labels, truth=labels)
    yield "evaluate", cg.evaluate(x, np.zeros(60), measures=["silhouette", "modularity_affinity"])
    yield "evaluate", cg.evaluate(x, labels, tolerance=0.1, scale="standard")
    matrix = EXAMPLES / "articles.mat"
    yield "evaluate", cg.evaluate(matrix, EXAMPLES / "articles.mat.clustering.4")

    comparison = cg.compare(x, {"my a": noisy, "my b": labels > 0}, truth=labels)
    yield "compare", comparison
    yield "compare", cg.compare(x, {"my a": labels, "my b": labels > 0})
    yield "difference", comparison.difference("my a", "my b", "silhouette")
    yield "difference", comparison.difference("my a", "my b", "dbcv")

    nested = np.vstack([x, x + np.array([200, 0])])
    yield "choose_k", cg.choose_k(pl.DataFrame(nested, schema=["my x", "my y"]), k=7, scale="none")
    resampled = {"stability": True, "n_resamples": 2, "gap": True, "n_references": 3}
    yield "choose_k", cg.choose_k(x, algorithm="ward", k=6, measures=["dunn"], **resampled)
    yield "choose_k", cg.choose_k(x, algorithm="gmm", k=range(2, 5))
    yield "choose_k", cg.choose_k(x, algorithm=AgglomerativeClustering(), k=range(2, 5))
    yield "choose_k", cg.choose_k(x, labelings={"my a": noisy, "my b": labels > 0})
    yield "choose_k", cg.choose_k(matrix, criterion="h1", k=range(2, 8), n_trials=1)

    curves = EXAMPLES / "mexico_brazil.csv"
    yield "stopping_rules", cg.stopping_rules(curves, column="H1", n=321)
    yield "stopping_rules", cg.stopping_rules(curves, column="I1", n=321, compat="senseclusters")
    wss = {"criterion": "wss", "n": 60, "n_features": 2, "reference": [90, 60, 45, 36, 30]}
    yield "stopping_rules", cg.stopping_rules([90, 42, 13, 11, 10], **wss)


def explaining_results():
    labels = np.repeat([0, 1, 2], 40)
    x = np.random.default_rng(0).normal(size=(120, 2)) + 9 * labels[:, None]
    table = pl.DataFrame(x, schema=["my x", "my y"])
    explanation = cg.explain(table, labels)
    yield "explain", explanation
    yield "assign", cg.assign(explanation.model, table.with_columns(pl.col("my x") + 5))
    yield "AutoCluster", cg.AutoCluster().fit(x)


def other_kinds_of_clustering():
    memberships = EXAMPLES / "iris_memberships.csv"
    iris = {"truth": "species", "ignore": "cluster"}
    yield "evaluate", cg.evaluate(EXAMPLES / "iris.csv", memberships=memberships, **iris)
    records = EXAMPLES / "records.csv"
    yield "evaluate", cg.evaluate(records, "cluster", truth="person", deduplication=True)
    yield "evaluate_cover", cg.evaluate_cover([{0, 1, 2}, {2, 3}], [{0, 1}, {1, 2, 3}])

    labels = np.repeat([0, 1, 2], 20)
    x = np.random.default_rng(0).normal(size=(60, 2)) + 9 * labels[:, None]
    yield "evaluate_tree", cg.evaluate_tree(x, "average", truth=labels)
    edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)]
    yield "evaluate_graph", cg.evaluate_graph(edges, [0, 0, 0, 1, 1], truth=[0, 0, 1, 1, 1])
    runs = {"my a": labels, "my b": labels % 2, "my c": np.minimum(labels, 1)}
    yield "agreement", cg.agreement(runs, x)
    methods = cg.compare(x, {"my a": [labels, labels % 2], "my b": [labels, labels // 2]})
    yield "compare", methods
    yield "runs", methods["my a"]


def topic_results():
    topics, corpus = EXAMPLES / "topics.txt", EXAMPLES / "corpus.txt"
    clusters = np.unique(np.loadtxt(EXAMPLES / "corpus_labels.txt", str), return_inverse=True)[1]
    yield "evaluate_topics", cg.evaluate_topics(topics, corpus, reference=corpus)
    yield "evaluate_topics", cg.evaluate_topics(topics, corpus, measures=["c_v", "word_entropy"])
    yield "evaluate_topics", cg.evaluate_topics(texts=corpus, labels=clusters)
    yield "compare_topics", cg.compare_topics({"my a": topics, "my b": topics}, corpus)
    yield "choose_topics", cg.choose_topics(corpus, range(2, 7), n_runs=2)
    yield "termite", cg.termite(np.eye(3) + 0.1, vocabulary=["cat", "dog", "tax"])
    yield "termite", cg.termite(texts=corpus, labels=clusters, n_terms=30)

    study = cg.intrusion_study(topics, corpus)
    yield "intrusion_study", study
    yield "intrusion_study", cg.intrusion_study(topics)
    yield "score_intrusion", cg.score_intrusion(study)
    stored = HERE / "intrusion" / "version_1"
    yield "score_intrusion", cg.score_intrusion(stored, stored / "answers")
    two = cg.intrusion_study({"my a": topics, "my b": topics})
    answers = [(rater, item, 1 + len(rater)) for rater in ("a", "bb") for item in two.key["item"]]
    yield "score_intrusion", cg.score_intrusion(two, answers)


def surface():
    for name in cg.__all__:
        yield name
        if inspect.isfunction(function := getattr(cg, name)):
            yield from parameters(name, function)
    for measure in cg.list_measures():
        yield f"measure {measure.name}"
        yield from members("list_measures", measure)
    with warnings.catch_warnings(action="ignore", category=cg.ClusterGaugeWarning):
        results = [*clustering_results(), *explaining_results()]
        results += [*other_kinds_of_clustering(), *topic_results()]
    for name, result in results:
        yield from members(name, result)
        if hasattr(result, "to_dict"):
            yield from json_keys(name, result)
        if is_result(result):
            yield from tables(name, result)
    yield from flags("clustergauge", typer.main.get_command(_build_app([])))


def released():
    return set((HERE / "public_surface.txt").read_text(encoding="utf-8").splitlines())


def test_all_that_was_released_is_still_there():
    assert released()
    assert sorted(released() - set(surface())) == []


def test_compare_takes_the_options_of_evaluate():
    one, several = (set(inspect.signature(f).parameters) for f in (cg.evaluate, cg.compare))
    assert one - several == {"labels", "memberships", "fuzzifier", "deduplication"}


if __name__ == "__main__":
    print(*(f"{line}\n" for line in sorted(set(surface()) - released())), sep="", end="")
