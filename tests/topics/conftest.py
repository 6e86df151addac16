import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Recorded:
    folder: Path
    topics: list
    texts: list
    expected: dict


def _recorded(folder):
    with gzip.open(folder / "corpus.txt.gz", "rt") as lines:
        texts = [line.split() for line in lines]
    topics = [line.split() for line in (folder / "topics.txt").read_text().splitlines()]
    return Recorded(folder, topics, texts, json.loads((folder / "expected.json").read_text()))


@pytest.fixture(scope="session", params=["bbc", "newsgroups"])
def recorded(request, reference_data):
    return _recorded(reference_data / "topics" / request.param)


@pytest.fixture(scope="session")
def bbc(reference_data):
    return _recorded(reference_data / "topics" / "bbc")


@pytest.fixture(scope="session")
def documents(examples):
    return (examples / "corpus.txt").read_text().splitlines()


@pytest.fixture(scope="session")
def themes(examples):
    """The six sound topics of the example."""
    return [line.split() for line in (examples / "topics.txt").read_text().splitlines()[:6]]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("clustergauge.data.texts.reading.CHUNK_TOKENS", 600)
    monkeypatch.setattr("clustergauge.formats.corpora.LONGEST_LINE", 6000)
    monkeypatch.setattr("clustergauge.formats.text._BLOCK_BYTES", 1500)
