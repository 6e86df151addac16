"""ARFF, against SciPy's reader where that can read the file."""

import io

import numpy as np
import pytest
from scipy.io import arff
from sklearn.metrics import silhouette_score

import clustergauge as cg

HEADER = """\
% pebbles, measured; by hand
@RELATION 'some pebbles'

@ATTRIBUTE 'long side' REAL
@attribute width\tnumeric
@ATTRIBUTE kind {3,1,2}
@DATA
"""


def test_dense_and_sparse_rows_give_what_scipy_reads(saved):
    rng = np.random.default_rng(0)
    rows = [(rng.integers(3) * 1.5, rng.normal(), n % 3 + 1) for n in range(30)]
    dense = HEADER + "".join(f"{a},{b},{kind}\n" for a, b, kind in rows)
    # An omitted nominal value is the first that was declared.
    entries = (", ".join(f"{at} {v}" for at, v in enumerate(r) if v != (0, 0, 3)[at]) for r in rows)
    sparse = HEADER + "".join(f"{{{entry}}}\n" for entry in entries)
    theirs, _ = arff.loadarff(io.StringIO(dense))
    expected = silhouette_score(np.c_[theirs["long side"], theirs["width"]], theirs["kind"])
    for text in (dense, sparse, dense.replace("\n", "\r\n").encode("utf-16")):
        result = cg.evaluate(saved(text, "t.arff"), "kind", measures="silhouette")
        assert result["silhouette"] == pytest.approx(expected)
        assert result.settings["columns"] == ("long side", "width")


def test_quotes_gaps_dates_tabs_and_weights(read):
    found = read(
        "@relation r\n@attribute x real\n@attribute note string\n"
        "@attribute day date 'yyyy-MM-dd'\n@attribute c{'a, b', ?x}\n@data\n"
        "1, 'it\\'s 5%', 2020-01-31, 'a, b' % a remark\n\n% another\n"
        "?\t'?'\t?\t?x\t{2.5}\n"
    )
    assert found.frame.rows() == [
        (1, "it's 5%", "2020-01-31", "a, b", 1),
        (None, "?", None, "?x", 2.5),
    ]
    assert found.origin.rows.tolist() == [7, 10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,2,3\n1,2\n", "Line 9 .* 3 values"),
        (HEADER + "{0 1, 3 1}\n", "Line 8 .* from 0 to 2"),
        (HEADER, "and then rows"),
        ("@relation r\n@attribute bag relational\n", "Line 2 .* a type that is read"),
    ],
)
def test_faults_are_placed(read, text, message):
    with pytest.raises(cg.InputError, match=message):
        read(text)
