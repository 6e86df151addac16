"""What programs may rely on. Lines are added to public_surface.txt, and never changed or removed.

`python tests/test_public_surface.py` prints the present surface.
"""

import inspect
from pathlib import Path

import numpy as np
import typer

import clustergauge as cg
from clustergauge.cli.app import _build_app

HERE = Path(__file__).parent


def parameters(name, function):
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        place = f" at {position}" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
        yield f"{name}({p.name}{'' if p.default is p.empty else f'={p.default!r}'}){place}"


def members(name, result):
    for member in dir(result):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(getattr(type(result), member, None)):
                yield from parameters(f"{name}.{member}", getattr(result, member))
    if hasattr(result, "to_dict"):
        yield from (f"{name} JSON {key}" for key in result.to_dict())


def flags(name, command):
    yield from (f"{name} {flag}" for p in command.params for flag in p.opts + p.secondary_opts)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {word}", subcommand)


def results():
    labels = np.repeat([0, 1, 2], 20)
    x = np.random.default_rng(0).normal(size=(60, 2)) + 9 * labels[:, None]
    topics, corpus = (HERE.parent / "examples" / name for name in ("topics.txt", "corpus.txt"))
    study = HERE / "intrusion" / "version_1"
    comparison = cg.compare(x, {"a": labels, "b": labels > 0})
    return {
        "evaluate": cg.evaluate(x, labels, truth=labels),
        "compare": comparison,
        "difference": comparison.differences[0],
        "choose_k": cg.choose_k(x, algorithm="ward", k=5),
        "stopping_rules": cg.stopping_rules([30.7, 70.8, 76.7, 81.8], criterion="i1", n=321),
        "evaluate_topics": cg.evaluate_topics(topics, corpus),
        "compare_topics": cg.compare_topics({"a": topics, "b": topics}, corpus),
        "termite": cg.termite(np.eye(3) + 0.1, vocabulary=["cat", "dog", "tax"]),
        "intrusion_study": cg.intrusion_study(topics),
        "score_intrusion": cg.score_intrusion(study, study / "answers"),
        "list_measures": cg.list_measures()[0],
    }


def surface():
    for name in cg.__all__:
        yield name
        if inspect.isfunction(function := getattr(cg, name)):
            yield from parameters(name, function)
    for name, result in results().items():
        yield from members(name, result)
    yield from flags("clustergauge", typer.main.get_command(_build_app([])))


def test_all_that_was_released_is_still_there():
    released = set((HERE / "public_surface.txt").read_text(encoding="utf-8").splitlines())
    assert released
    assert sorted(released - set(surface())) == []


def test_compare_takes_the_options_of_evaluate():
    one, several = (set(inspect.signature(f).parameters) for f in (cg.evaluate, cg.compare))
    assert one - several == {"labels"}


if __name__ == "__main__":
    print("\n".join(surface()))
