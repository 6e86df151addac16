import contextlib
from unittest import mock

import pytest

from clustergauge.data import chunks


@pytest.fixture(scope="session")
def in_chunks():
    """Within `in_chunks(values)`, no table is loaded whole, and a file's chunks are that small."""

    @contextlib.contextmanager
    def limits(values=500):
        with mock.patch.multiple(chunks, MOST_LOADED_VALUES=0, VALUES_PER_CHUNK=values):
            yield

    return limits
