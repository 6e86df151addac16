"""What editors and type checkers see of the public names."""

import subprocess
import sys

import pytest

from tools.generate_api import generated_files

RIGHT = """
import clustergauge as cg
from clustergauge import ChoiceOfK, Evaluation, silhouette

X, y = [[0.0], [1.0], [5.0], [6.0]], [0, 0, 1, 1]
value: float = silhouette(X, y, metric="cosine", noise="drop") + cg.purity(y, y)
scores: Evaluation = cg.evaluate(X, y, truth=y, missing="impute", scale="standard")
pairs: float = scores.pair_tp + scores["silhouette"] + scores.measures["dunn"].value
choice: ChoiceOfK = cg.choose_k(X, algorithm="kmeans", criterion="wss", k=range(1, 4))
k: int = choice.k + choice.candidates[0].k
topics = cg.evaluate_topics([["cat", "dog"]], ["cat dog"], tokenizer="words")
version: str = cg.__version__
"""
MISSPELT = [
    "cg.silhouete(X, y)",
    "from clustergauge import Evaluaton",
    "cg.silhouette(X, y, metrc='cosine')",
    "cg.silhouette(X, y, metric='cosin')",
    "cg.purity(y, y, metric='cosine')",
    "cg.purity(y, y, noise='singleton')",
    "cg.evaluate(X, y, missing='dorp')",
    "cg.compare(X, [y, y], scale='standardize')",
    "cg.choose_k(X, algorithm='kmaens')",
    "cg.choose_k(X, split='largest')",
    "cg.stopping_rules([3, 2, 1], compat='sensecluster')",
    "cg.evaluate_topics([['cat']], ['cat'], tokenizer='word')",
    "scores.clustres",
    "scores.pair_tpp",
    "scores.to_pandas('clustres')",
    "choice.lables",
    "choice.candidates[0].sises",
    "topics.flagz",
    "name: str = cg.dunn(X, y)",
]


@pytest.mark.parametrize(("path", "text"), generated_files().items(), ids=["exports", "functions"])
def test_generated_files_are_fresh(path, text):
    assert path.read_text(encoding="utf-8") == text, "run: python -m tools.generate_api"


def test_mypy_passes_a_right_script_and_finds_each_misspelling(tmp_path, request):
    pytest.importorskip("mypy", reason="this needs mypy")
    script = tmp_path / "script.py"
    script.write_text(RIGHT + "\n".join(MISSPELT), encoding="utf-8")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", script],
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
    )
    lines = script.read_text(encoding="utf-8").splitlines()
    errors = [line.partition("script.py:")[2] for line in checked.stdout.splitlines()]
    blamed = {lines[int(error.partition(":")[0]) - 1] for error in errors if ": error:" in error}
    assert blamed == set(MISSPELT), checked.stdout


def test_importing_the_package_loads_no_library():
    code = "import sys, clustergauge; assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
