import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from clustergauge.cli.app import main
from clustergauge.data.embeddings.sentences import sentence_encoder
from clustergauge.errors import InputError

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # Workers inherit these. Idle threads that spin would take the other workers' cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()  # the many libraries that are loaded by now need no further sweeps


def skip_unless_required(reason):
    if os.environ.get("CLUSTERGAUGE_REQUIRE_ALL_TESTS"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def reference_data():
    """The folder of recorded outputs. It holds other people's data, so it is not in the project."""
    folder = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        skip_unless_required(f"no reference data at {folder}; set CLUSTERGAUGE_REFERENCE_DATA")
    return folder


@pytest.fixture(scope="session")
def sentence_model():
    """The default pretrained model, which is fetched once."""
    try:
        return sentence_encoder()
    except InputError as error:
        skip_unless_required(str(error))


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"not strict: {word}"))


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process: `cli("score", path, "--json").json`."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run
