"""The interactive matrix, as HTML that needs nothing from the page around it or the network."""

import functools
from importlib import resources
from typing import Any

import numpy as np

from clustergauge.reports.views import palette
from clustergauge.reports.views.cells import printable
from clustergauge.reports.views.document import Embedded
from clustergauge.reports.views.page import json_for_script
from clustergauge.reports.views.termite.drawing import draw
from clustergauge.reports.views.termite.matrix import TermMatrix

# A term's weight is divided among the topics in whole parts of this, which keeps the page small.
_PARTS = 10_000
_MAX_SELECTED = 6


def embedded(block: TermMatrix) -> Embedded:
    return Embedded(block.title, as_html(block), block.caption, functools.partial(draw, block))


def as_html(block: TermMatrix) -> str:
    style, markup, script = (
        resources.files(__package__).joinpath(f"termite.{kind}").read_text("utf-8")
        for kind in ("css", "html", "js")
    )
    data = json_for_script(_data(block))
    return (
        '<div class="clustergauge-termite" data-lm-suppress-shortcuts="true">'
        "<p>The term-topic matrix needs JavaScript, or a notebook that is trusted.</p>"
        f"<template><style>{style}</style>{markup}</template>"
        f'<script type="application/json">{data}</script></div><script>{script}</script>'
    )


def _data(block: TermMatrix) -> dict[str, Any]:
    totals = np.where(block.probabilities > 0, block.probabilities, 1)
    parts = np.rint(block.weights / totals[:, None] * _PARTS).astype(np.int64)
    columns = (block.probabilities, block.frequencies, block.saliencies)
    return {
        "terms": [
            {"text": printable(text), "probability": p, "frequency": f, "saliency": s, "parts": row}
            for text, p, f, s, row in zip(
                block.terms, *map(_rounded, columns), parts.tolist(), strict=True
            )
        ],
        "topics": [
            {
                "name": printable(topic.name),
                "share": topic.share,
                "terms": list(topic.terms),
                "documents": [[found.heading, printable(found.text)] for found in topic.documents],
            }
            for topic in block.topics
        ],
        "equalShare": 1 / block.n_topics,
        "colours": [palette.colour(place) for place in range(_MAX_SELECTED)],
        "whole": _PARTS,
        "order": list(block.order),
        "salient": list(block.most_salient),
        "shown": block.n_shown,
        "phrases": list(block.phrases),
        "counted": block.counted,
        "byRank": block.by_rank,
        "seriated": block.seriated,
    }


def _rounded(values: Any) -> list[float]:
    return [float(f"{value:.8g}") for value in values.tolist()]
