"""What vcluster 2.1.2 and SenseClusters 1.03 printed, against what we compute."""

import csv
import re

import numpy as np
import pytest

import clustergauge as cg

# vcluster drops the columns of a sparse file whose sum is negative, which we do not imitate.
NOT_IMITATED = "signed.mat"
SENSECLUSTERS = ["senseclusters_precision", "senseclusters_recall", "senseclusters_f"]


@pytest.fixture(scope="module")
def runs(reference_data):
    """Each recorded run with its report, its solution file and our scores of that solution."""
    folder, found = reference_data / "stopping", []
    for run in csv.DictReader((folder / "runs.csv").read_text().splitlines()):
        if run["input"] != NOT_IMITATED:
            flags = dict(re.findall(r"-(\w+)=(\w+)", run["options"]))
            solution = folder / f"{run['run']}.clustering"
            result = cg.evaluate(
                solution.parent.parent / run["input"],
                solution,
                row_model=flags.get("rowmodel"),
                similarity=flags.get("sim"),
            )
            found.append((run, (folder / f"{run['run']}.out").read_text(), solution, result))
    assert len(found) == 32
    return found


def test_summary_lines(runs):
    for run, _, _, result in runs:
        assert result.n == int(run["clustered"])
        if run["recomputed"]:
            value = result["cluto_" + run["criterion"].lower().replace("'", "p")]
            assert f"{value:.2e}" == run["value"]
            assert value == pytest.approx(float(run["recomputed"]), rel=1e-8)
        if run["entropy"]:
            assert f"{result['cluto_entropy']:.3f}" == run["entropy"]
            assert f"{result['purity']:.3f}" == run["purity"]


def test_cluster_tables(runs):
    names = ["cluster", "size", "isim", "isdev", "esim", "esdev", "cluto_entropy", "purity"]
    for run, report, _, result in runs:
        lines = re.findall(r"^ *(\d+ +\d+ [-+].*?)\|", report, re.MULTILINE)
        printed = np.array([line.split() for line in lines], dtype=float)
        assert len(printed) == int(run["k"])
        for name, column in zip(names, printed.T, strict=False):
            assert result.clusters[name] == pytest.approx(column, abs=5.1e-4), (run["run"], name)


def test_features(runs):
    checked = 0
    for _, report, _, result in runs:
        printed = re.findall(r"(\S+) +([\d.]+)%", report)
        if printed:
            assert result.features["feature"].tolist() == [name for name, _ in printed]
            shares = [float(share) for _, share in printed]
            assert 100 * result.features["share"] == pytest.approx(shares, abs=0.051)
            checked += 1
    assert checked == 15


def test_z_scores(runs):
    with_scores = [run for run in runs if "-zscores" in run[0]["options"]]
    assert len(with_scores) == 14
    for _, _, solution, result in with_scores:
        printed = np.loadtxt(solution)
        ours = np.column_stack([result.points["internal_z"], result.points["external_z"]])
        clustered = printed[:, 0] >= 0
        assert ours[clustered] == pytest.approx(printed[clustered, 1:], abs=2e-4)
        assert np.isnan(ours[~clustered]).all()


def test_i2_of_every_solution_in_the_sweep(reference_data):
    folder = reference_data / "stopping" / "re0"
    solutions = np.loadtxt(folder / "sweep-i2-labels.txt", dtype=int).T
    scores = cg.compare(folder / "re0.mat", dict(enumerate(solutions, 1)), measures=["cluto_i2"])
    rows = csv.DictReader((folder / "sweep.csv").read_text().splitlines())
    printed = [row["printed"] for row in rows if row["crfun"] == "i2"]
    assert [f"{scores[k]['cluto_i2']:.2e}" for k in scores] == printed


def scores_of_table(path):
    """A table file: the number of thrown rows, the classes, then a line per cluster."""
    thrown, _, *lines = path.read_text().strip().splitlines()
    table = np.array([line.split()[1:] for line in lines], dtype=float)
    clusters, classes = np.indices(table.shape).reshape(2, -1)
    weights = [*table.ravel(), int(thrown)]
    return cg.evaluate(
        None, [*clusters, -1], truth=[*classes, 0], sample_weight=weights, measures=SENSECLUSTERS
    )


def test_senseclusters_matching_scores(reference_data):
    folder = reference_data / "stopping" / "senseclusters" / "evaluate" / "label"
    checked = 0
    for path in sorted(folder.glob("test-A*.prelabel")):
        printed = re.search(r"Score = ([\d.]+)", path.with_suffix(".reqd").read_text())
        if printed:
            thrown, result = int(path.read_text().split()[0]), scores_of_table(path)
            share = result["senseclusters_recall"] * result.n / (result.n - thrown)
            assert f"{100 * share:.2f}" == printed[1], path.name
            checked += 1
    assert checked == 21


def test_senseclusters_precision_recall_and_f(reference_data):
    folder = reference_data / "stopping" / "senseclusters" / "evaluate" / "report"
    paths = sorted(folder.glob("*.matrix"))
    assert len(paths) == 17
    for path in paths:
        report = path.with_suffix(".reqd").read_text()
        printed = re.findall(r"(?:Precision|Recall|F-Measure) = ([\d.]+)", report)
        result = scores_of_table(path)
        ours = [f"{100 * result[name]:.2f}" for name in SENSECLUSTERS]
        assert ours == printed, path.name
