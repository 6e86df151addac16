"""The files and flags of the commands, as people save and type them."""

import pytest

DATA = "id,x,y\n" + "".join(f"c{i},{i % 2 * 9 + i / 7},{i * i % 5 / 3}\n" for i in range(12))
RUNS = "id,good,poor\n" + "".join(f"c{i},{i % 2},{i // 6}\n" for i in reversed(range(12)))
QUICK = "--measures", "silhouette", "--json"


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["runs.csv:good, poor"], ["good", "poor"]),
        (["runs.csv:poor", "runs.csv:good"], ["good", "poor"]),
        (["runs.csv:good", "more.csv:good"], ["runs.csv:good", "more.csv:good"]),
    ],
)
def test_compare_takes_a_list_and_names_it_briefly(cli, saved, labels, names):
    saved(RUNS, "runs.csv")
    saved(RUNS.replace("good,poor", "poor,good"), "more.csv")
    found = cli("compare", saved(DATA), *(f"--labels={spec}" for spec in labels), *QUICK).json
    assert found["rankings"]["silhouette"] == names


def test_compare_gives_a_note_on_every_labelling_once(cli, examples):
    arguments = "--labels", "cluster,species", "--metric", "cosine", "--json"
    found = cli("compare", examples / "iris.csv", *arguments, "--measures", "davies_bouldin").json
    assert list(found["labelings"]) == ["cluster", "species"]
    assert sum("not cosine" in note for note in found["notes"]) == 1
