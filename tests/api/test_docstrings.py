"""Every public name says what it takes and gives, and its examples run."""

import dataclasses
import doctest
import inspect
import re
import shutil

import pytest

import clustergauge as cg

FUNCTIONS = [name for name in cg.__all__ if inspect.isfunction(getattr(cg, name))]
CLASSES = [name for name in cg.__all__ if name not in FUNCTIONS]


def sections(documented):
    _, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented), flags=re.MULTILINE)
    return dict(zip(rest[::2], rest[1::2], strict=True))


def entries(section):
    heads = [line.partition(":")[0] for line in section.splitlines() if line[:1].strip()]
    return [name.strip() for head in heads for name in head.split(",")]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_each_parameter_and_its_result(name):
    function = getattr(cg, name)
    found, signature = sections(function), inspect.signature(function)
    assert sorted(entries(found.get("Parameters", ""))) == sorted(signature.parameters)
    assert found["Returns"].strip()
    assert all(p.annotation is not p.empty for p in signature.parameters.values())
    assert f"def {name}(" in inspect.getsource(function)


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_each_field(name):
    cls = getattr(cg, name)
    fields = [f.name for f in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    documented = entries(sections(cls).get("Attributes", ""))
    assert inspect.getdoc(cls)
    assert [field for field in fields if field[0] != "_" and field not in documented] == []


@pytest.mark.filterwarnings("error::clustergauge.ClusterGaugeWarning")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_examples_run(name, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = sections(getattr(cg, name))["Examples"]
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    )
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
