import numpy as np
import pytest

from clustergauge import intrusion_study


@pytest.fixture(scope="session")
def documents(examples):
    return (examples / "corpus.txt").read_text().splitlines()


@pytest.fixture(scope="session")
def themes(examples):
    """The six sound topics of the example."""
    return [line.split() for line in (examples / "topics.txt").read_text().splitlines()[:6]]


@pytest.fixture(scope="session")
def shares(documents, themes):
    """Each document's topics: its count of each one's words, smoothed."""
    counts = [[0.1 + sum(map(text.count, words)) for words in themes] for text in documents]
    return np.array(counts) / np.sum(counts, axis=1, keepdims=True)


@pytest.fixture(scope="session")
def study(themes, documents, shares):
    """Six word items and four topic items."""
    return intrusion_study(themes, documents, doc_topic=shares, n_documents=4)


@pytest.fixture(scope="session")
def right(study):
    """The right answer to each item."""
    return dict(zip(study.key["item"], study.key["intruder"], strict=True))


@pytest.fixture
def folder(study, tmp_path):
    study.save(tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture(scope="session")
def bbc(reference_data):
    return reference_data / "topics" / "bbc"


@pytest.fixture(scope="session")
def bbc_topics(bbc):
    return [line.split() for line in (bbc / "topics.txt").read_text().splitlines()]
