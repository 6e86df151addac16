"""What an intrusion study says about itself, and the questionnaire that its raters fill in."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from string import Template

import numpy as np

from clustergauge.errors import counted
from clustergauge.formats.intrusion import (
    KEY_FILE,
    N_OPTIONS,
    QUESTIONNAIRE_FILE,
    TASKS_FILE,
    submission_header,
)
from clustergauge.reports.intrusion_verdict import automatic_rule
from clustergauge.reports.topic_sources import subject, titled
from clustergauge.reports.views.cells import printable
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Block, Document, Paragraph, Table
from clustergauge.runtime.arrays import Column
from clustergauge.topics.intrusion.study import IntrusionStudy


def describe(study: IntrusionStudy) -> Document:
    items = [counted(n, f"{kind} item") for kind in N_OPTIONS if (n := study._key.n_items(kind))]
    return Document(
        title=titled(f"Intrusion study {study.id}", study._key.sources),
        verdict=f"The study has {' and '.join(items)}. A rater needs about "
        f"{counted(study._minutes, 'minute')}.",
        blocks=[*subject(study._key.sources), *_blocks(study)],
        notes=study.notes,
        settings=study.settings,
    )


def _blocks(study: IntrusionStudy) -> Iterator[Block]:
    key, automatic = study._key, list(study._automatic_precision.values())
    caption = (
        f"Automatic: the share of intruding words found by {automatic_rule(key.settings)}, not by "
        "people. Guessing finds 1 in 6."
    )
    columns: dict[str, Column] = {"model": key.models}
    columns |= {f"{kind} items": [key.n_items(kind, m) for m in key.models] for kind in N_OPTIONS}
    if automatic:
        columns["automatic precision"] = [score.value for score in automatic]
        yield Intervals(
            title="A first reading, by the automatic rater",
            caption=caption,
            x_label="Automatic precision",
            labels=key.models,
            values=columns["automatic precision"],
            low=np.array([score.low for score in automatic], float),
            high=np.array([score.high for score in automatic], float),
            levels={"guessing": 1 / N_OPTIONS["word"]},
            span=(0, 1),
        )
    yield Table("Items", columns, caption if automatic else "")
    if len(study.skipped["topic"]):
        shown = {n: c for n, c in study.skipped.items() if n != "model" or len(key.models) > 1}
        yield Table("Topics with no fair intruder", shown, max_rows=None)
    if study._folder is not None:
        folder = Path(study._folder)
        yield Paragraph(
            f"Send raters {folder / QUESTIONNAIRE_FILE}, or give {folder / TASKS_FILE} to a "
            f"crowd platform. Keep {folder / KEY_FILE} to yourself. Then run: clustergauge "
            f"intrusion score {shlex.quote(study._folder)} ANSWERS..."
        )


def questionnaire(study: IntrusionStudy) -> str:
    """One page that works offline. Raters can read its source, so it holds only what they see."""
    from clustergauge.reports.views.page import asset, json_for_script

    items = [
        {
            "id": item.id,
            "kind": item.kind,
            "prompt": printable(item.prompt),
            "options": [printable(option) for option in item.options],
        }
        for item in study._key.items
    ]
    header = submission_header(study._key)
    data = {"header": header, "quotas": study._quotas, "minutes": study._minutes, "items": items}
    return Template(asset("questionnaire.html")).substitute(
        style=asset("questionnaire.css"),
        script=asset("questionnaire.js"),
        data=json_for_script(data),
    )
