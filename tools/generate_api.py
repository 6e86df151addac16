"""Writes the package's exports, and a plain function for each measure of a clustering.

Run `python -m tools.generate_api` after adding a measure or a public name. The files are checked
in, so that editors and type checkers see real functions, and a test holds them fresh.
"""

import ast
import inspect
import textwrap
from pathlib import Path

from clustergauge.inference.policy import can_estimate
from clustergauge.measures.catalog import catalog
from clustergauge.measures.declaration import Measure
from clustergauge.measures.fuzzy import COUNTERPARTS
from clustergauge.scoring.cover import score_cover
from clustergauge.scoring.evaluate import evaluate, score_one
from clustergauge.tallies.internal import POINT_NEEDS

PACKAGE = Path(__file__).parent.parent / "src" / "clustergauge"
FUNCTIONS = "scoring.functions"

# The public names besides the measures, by the module that defines them.
EXPORTS = {
    "errors": ["ClusterGaugeWarning", "InputError", "UndefinedMeasureWarning"],
    "explaining.assign": ["Assignment", "assign"],
    "explaining.explain": ["explain"],
    "explaining.explanation": ["Explanation"],
    "explaining.model": ["ClusterModel", "load_model"],
    "explaining.rules": ["Condition", "Rule"],
    "inference.difference": ["Difference"],
    "measures.catalog": ["list_measures"],
    "measures.declaration": ["MeasureInfo", "Score"],
    "results": ["Result"],
    "rules.choice": ["RuleChoice"],
    "scoring.agree": ["agreement"],
    "scoring.agreement": ["Agreement"],
    "scoring.compare": ["compare"],
    "scoring.comparison": ["Comparison"],
    "scoring.cover": ["CoverEvaluation", "evaluate_cover"],
    "scoring.evaluate": ["evaluate"],
    "scoring.evaluation": ["Evaluation"],
    "scoring.graphs": ["GraphEvaluation", "evaluate_graph"],
    "scoring.runs": ["RunsEvaluation"],
    "scoring.scorer": ["Scorer", "scorer"],
    "scoring.trees": ["TreeEvaluation", "evaluate_tree"],
    "selection.auto_cluster": ["AutoCluster"],
    "selection.choose_k": ["choose_k"],
    "selection.hopkins": ["hopkins"],
    "selection.result": ["Candidate", "ChoiceOfK", "Tendency"],
    "selection.stopping": ["StoppingResult", "stopping_rules"],
    "topics.choosing.choose": ["choose_topics"],
    "topics.choosing.result": ["ChoiceOfTopics", "TopicLevel"],
    "topics.compare": ["TopicComparison", "compare_topics"],
    "topics.evaluate": ["evaluate_topics"],
    "topics.evaluation": ["TopicEvaluation"],
    "topics.flags": ["Flag"],
    "topics.intrusion.score": ["IntrusionResult", "ModelScores", "score_intrusion"],
    "topics.intrusion.study": ["IntrusionStudy", "intrusion_study"],
    "topics.intrusion.votes": ["IntrusionScore"],
    "topics.termite": ["Termite", "termite"],
}

PARAMETERS = {
    "X": "The data, a row for each point, in any form that `evaluate` takes.",
    "truth": "The true class of each row. Rows without one are left out.",
    "labels": "The cluster of each row.",
    "memberships": "Each row's share in each cluster, in any form that `evaluate` takes.",
    "cover": "The sets of rows that were found, in any form that `evaluate_cover` takes.",
    "metric": 'The distance: "euclidean" by default, another name, or a function of two rows.',
    "metric_params": "The parameters of one of SciPy's metrics, or of a function.",
    "base": "Of the logarithm; 2 gives bits.",
    "sigma": "The width of the Gaussian affinity; by default the median distance.",
    "fuzzifier": "The power of the memberships: the m of fuzzy c-means.",
    "graph": "A square matrix of similarities between rows, to use in place of `X`.",
    "row_model": "How the counts of a document are damped.",
    "column_model": "How words are weighted; by default idf for text and sparse CLUTO files.",
    "similarity": 'Between documents: "cosine" by default, or "graph" if `X` holds similarities.',
    "stop_words": "Words to leave out of raw text, as in `evaluate`; by default its language's.",
    "noise": "What becomes of noise rows. By default they are {noise}.",
    "noise_label": "The label of noise, or None if there is no such label.",
    "missing": "What to do with empty cells: by default, refuse an array or drop a table's row.",
    "sample_weight": "How many times each row counts.",
    "columns": "The columns of a table to use; by default its measurements.",
    "ignore": "The columns of a table to leave out.",
    "exact": "False allows an estimate, with a warning, past about half a minute of work.",
    "tolerance": "Estimate to within this on data of any size, whatever `exact` says.",
    "random_state": "The seed of an estimate.",
    "device": '"cuda" visits the pairs of rows on an NVIDIA GPU.',
    "scheduler": "A Dask client, or a scheduler's address, on whose workers the passes run.",
    "n_jobs": "Threads; by default every core.",
}
NOISE = {"internal": "left out", "external": "kept as one group"}
EXAMPLE = {
    "X": [[4, 0], [5, 1], [6, 2], [7, 1], [5, 3], [0, 4], [1, 6], [3, 5], [2, 7], [0, 6]],
    "truth": ["a", "a", "a", "a", "b", "b", "b", "b", "b", "b"],
    "labels": [0, 0, 0, 0, 0, 1, 1, 1, 1, 1],
}
# The arguments of the other kinds' examples, and what differs in their docstrings.
EXAMPLES = {
    "membership": {
        "X": [[0], [1], [3], [6], [7]],
        "truth": ["a", "a", "a", "b", "b"],
        "memberships": [[1, 0], [0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0, 1]],
    },
    "cover": {"truth": [[0, 1, 2], [2, 3, 4]], "cover": [[0, 1], [2, 3, 4]]},
}
TRUE_SETS = "The true sets of rows, such as `[{0, 1, 2}, {2, 3}]`."
NOTICE = "# Generated by `python -m tools.generate_api`. Edit that, or the measure's declaration.\n"

FUNCTION = '''
def {name}(
{signature}
) -> float:
    """{summary}

{description}

    Parameters
    ----------
{parameters}

    Returns
    -------
    float
        NaN where the measure is undefined, with a warning that gives the reason.

    Examples
    --------
    >>> import clustergauge as cg
{example}
    {value}
    """
    return {scorer}(
{call}
    )
'''

INIT = '''{notice}\
"""How good is this clustering, how many clusters are there, and how good are these topics?

Only the names exported here are public.
"""

import importlib as _importlib
import typing as _typing

__all__ = [
{names}
]

if _typing.TYPE_CHECKING:
{imports}

    __version__: str
else:
    # A name's module is loaded on first use, so that a command loads only what it needs.
    _MODULES = {{
{modules}
    }}

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return _importlib.import_module("importlib.metadata").version(__name__)
        if name not in __all__:
            raise AttributeError(f"module {{__name__!r}} has no attribute {{name!r}}")
        module = _MODULES.get(name, "{functions}")
        return getattr(_importlib.import_module(f"{{__name__}}.{{module}}"), name)

    def __dir__() -> list[str]:
        return list(__all__)
'''


def generated_files() -> dict[Path, str]:
    measures = [m for m in catalog().values() if m.kind in (*NOISE, *EXAMPLES)]
    return {
        PACKAGE / "__init__.py": _init(measures),
        PACKAGE / f"{FUNCTIONS.replace('.', '/')}.py": _functions(measures),
    }


def _init(measures: list[Measure]) -> str:
    exports = EXPORTS | {FUNCTIONS: [measure.name for measure in measures]}
    public = sorted(name for names in exports.values() for name in names)
    return INIT.format(
        notice=NOTICE,
        names=_lines([f'"{name}",' for name in public], 1),
        imports=_lines([_import(f"clustergauge.{m}", exports[m]) for m in sorted(exports)], 1),
        modules=_lines([f'"{n}": "{m}",' for m, names in EXPORTS.items() for n in names], 2),
        functions=FUNCTIONS,
    )


def _functions(measures: list[Measure]) -> str:
    """Types and defaults are those of `evaluate`, and so are the imports that they need."""
    module = ast.parse(Path(inspect.getfile(evaluate)).read_text(encoding="utf-8"))
    (arguments,) = (n.args for n in module.body if getattr(n, "name", "") == "evaluate")
    keywords = {
        argument.arg: f"{ast.unparse(argument)} = {ast.unparse(default)}".replace("'", '"')
        for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    }
    keywords["exact"] = "exact: bool = True"
    used = {
        node.id
        for name in keywords.keys() & PARAMETERS.keys()
        for node in ast.walk(ast.parse(keywords[name]))
        if isinstance(node, ast.Name)
    }
    imports = []
    for node in module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [alias for alias in node.names if alias.name in used]
            line, names = ast.unparse(node), [alias.name for alias in node.names]
            if names:
                imports.append(line if len(line) <= 100 else _import(node.module, names))
    imports += [f"from {one.__module__} import {one.__name__}" for one in (score_cover, score_one)]
    own = sorted(line for line in imports if "clustergauge" in line)
    head = "\n".join([*(line for line in imports if line not in own), "", *own])
    summary = '"""Each measure of a clustering as a function that returns a bare number."""'
    return f"{NOTICE}{summary}\n\n{head}\n\n" + "\n".join(_function(m, keywords) for m in measures)


def _function(measure: Measure, keywords: dict[str, str]) -> str:
    arguments, options = _arguments(measure), _options(measure)
    texts = PARAMETERS | {"noise": PARAMETERS["noise"].format(noise=NOISE.get(measure.kind))}
    texts |= {"truth": TRUE_SETS} if measure.kind == "cover" else {}
    if "ordered" in measure.needs:  # past its limit it has no exact value to give
        keywords = keywords | {"exact": "exact: bool = False"}
        texts["exact"] = "True refuses more rows than it can sort. Else it warns of an estimate."
    signature = [*(f"{name}: Any" for name in arguments), "*", *map(keywords.get, options)]
    parameters = [f"{name}\n    {texts[name]}" for name in (*arguments, *options)]
    summary, _, rest = measure.meaning.partition(". ")
    compares = "can" if measure.compares_k else "cannot"
    paragraphs = [
        rest,
        f"Better: {measure.better}. Range: {measure.range}. It {compares} compare different "
        f"numbers of clusters. Source: {measure.source}.",
        "A warning tells of any row dropped, column left out or cell filled in.",
    ]
    scorer = score_cover if measure.kind == "cover" else score_one
    leading = ("truth", "cover") if measure.kind == "cover" else ("X", "labels")
    call = [f'"{measure.name}"', *(name if name in arguments else "None" for name in leading)]
    call += [f"{name}={name}" for name in (*arguments, *options) if name not in leading]
    given = {name: EXAMPLES.get(measure.kind, EXAMPLE)[name] for name in arguments}
    named = [name for name in arguments if name not in ("labels", "cover")]
    shown = ", ".join(name if name in named else str(given[name]) for name in arguments)
    example = [
        *(f"{name} = {given[name]}" for name in named),
        f"round(cg.{measure.name}({shown}), 3)",
    ]
    return FUNCTION.format(
        name=measure.name,
        signature=_lines([f"{parameter}," for parameter in signature], 1),
        summary=_filled(f"{summary.removesuffix('.')}.").lstrip(),
        description="\n\n".join(_filled(text) for text in paragraphs if text),
        parameters=_lines(parameters, 1),
        example=_lines([f">>> {line}" for line in example], 1),
        value=round(scorer(measure.name, **dict.fromkeys(leading) | given), 3),
        scorer=scorer.__name__,
        call=_lines([f"{argument}," for argument in call], 2),
    )


def _arguments(measure: Measure) -> list[str]:
    if measure.kind == "membership":
        counterpart = catalog().get(COUNTERPARTS.get(measure.name))
        return [*(_arguments(counterpart)[:1] if counterpart else ()), "memberships"]
    return [
        "X" if measure.kind == "internal" else "truth",
        "cover" if measure.kind == "cover" else "labels",
    ]


def _options(measure: Measure) -> list[str]:
    if measure.kind == "cover":
        return ["n_jobs"]
    wanted = {*measure.options, "noise", "noise_label", "missing", "sample_weight"}
    wanted |= {"scheduler", "n_jobs"}
    if "metric" in wanted:
        wanted.add("metric_params")
    if measure.kind == "membership":
        wanted -= {"noise", "noise_label"}
    if "X" in _arguments(measure):
        wanted |= {"columns", "ignore"}
    if can_estimate(measure.needs):
        wanted |= {"exact", "tolerance", "random_state"}
    if measure.needs & (POINT_NEEDS | {"affinities"}):
        wanted.add("device")
    return sorted(wanted, key=list(PARAMETERS).index)


def _import(module: str, names: list[str]) -> str:
    if len(line := f"from {module} import {', '.join(sorted(names))}") <= 96:
        return line
    return f"from {module} import (\n{_lines([f'{name},' for name in sorted(names)], 1)}\n)"


def _lines(lines: list[str], depth: int) -> str:
    return textwrap.indent("\n".join(lines), "    " * depth)


def _filled(text: str) -> str:
    return _lines(textwrap.wrap(text, 92), 1)


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
