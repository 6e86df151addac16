"""The cache of compiled kernels, on a small package that is edited between runs."""

import importlib
import inspect
import os
import pkgutil
import subprocess
import sys

import pytest

import clustergauge

CALLER = """
from clustergauge.runtime.jit import kernel
from toy import callee
from toy.constants import STEP

@kernel
def total(x):
    return callee.scaled(x) + STEP
"""
CALLEE = """
from clustergauge.runtime.jit import kernel

@kernel
def scaled(x):
    return 2 * x
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    folder = tmp_path / "toy"
    folder.mkdir()
    files = {"__init__": "", "caller": CALLER, "callee": CALLEE, "constants": "STEP = 1\n"}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    return folder


def run():
    """The value from a fresh import, and whether it came from the cache."""
    try:
        total = importlib.import_module("toy.caller").total
        return total(10), bool(total._compiled.stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]


def test_only_what_a_kernel_uses_makes_it_compile_again(toy):
    assert [run(), run()] == [(21, False), (21, True)]
    (toy / "callee.py").write_text(CALLEE.replace("2 * x", "3 * x"))
    assert run() == (31, False)
    (toy / "constants.py").write_text("STEP = 5\n")
    assert run() == (35, False)
    (toy / "constants.py").write_text("STEP = 5\nOTHER = 1\n")
    assert run() == (35, True)


@pytest.mark.parametrize(
    "damaged",
    [lambda old: b"", lambda old: old[:500], lambda old: old[:500] + bytes(500) + old[1000:]],
    ids=["empty", "cut short", "zeroed"],
)
def test_a_damaged_cache_is_replaced(toy, damaged):
    run()
    for file in (toy / "__pycache__").iterdir():
        file.write_bytes(damaged(file.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def kernel_sources():
    from clustergauge.runtime.kernel_cache import cache_for

    found = {}
    for info in pkgutil.walk_packages(clustergauge.__path__, "clustergauge."):
        if "kernel\ndef " not in importlib.util.find_spec(info.name).loader.get_source(info.name):
            continue
        for name, value in vars(importlib.import_module(info.name)).items():
            if hasattr(type(value), "compile_options"):
                found[f"{info.name}.{name}"] = cache_for(value)._cache_file._digest(b"").hex()
    return found


def test_another_process_can_use_what_every_kernel_stored():
    code = f"import clustergauge, importlib, pkgutil\n{inspect.getsource(kernel_sources)}"
    command = [sys.executable, "-c", f"{code}\nprint(kernel_sources())"]
    other = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "1"}, capture_output=True)
    ours = kernel_sources()
    assert len(ours) > 50
    assert other.stdout.decode().strip() == str(ours), other.stderr
