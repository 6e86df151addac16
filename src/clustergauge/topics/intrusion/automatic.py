"""A rater that needs no people: it picks the word that keeps least company with the others."""

from dataclasses import replace

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.errors import Notes
from clustergauge.formats.intrusion.key import Key
from clustergauge.measures.topics.coherence import mean_where_defined, npmi
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import count_pairs

WINDOW = 10


def with_automatic_rater(key: Key, texts: Corpus, runner: Runner, notes: Notes) -> Key:
    """Answer each word item whose words all occur. Of equals the first wins, which is a draw."""
    asked = [item for item in key.items if item.kind == "word"]
    if not asked:
        return key
    counts = count_pairs(texts, [item.options for item in asked], [WINDOW], runner)[WINDOW]
    pairs = npmi(counts)
    ranks = np.arange(pairs.shape[1])
    pairs[:, ranks, ranks] = np.nan
    company = mean_where_defined(pairs)
    picks = {
        item.id: int(np.argmin(row.round(12))) + 1
        for item, row in zip(asked, company, strict=True)
        if not np.isnan(row).any()
    }
    if len(picks) < len(asked):
        (notes.warn if 2 * len(picks) < len(asked) else notes.add)(
            f"The automatic rater left out {len(asked) - len(picks):,} of {len(asked):,} word "
            f"items, which have a word that does not occur in {texts.name}."
        )
    items = [replace(item, automatic=picks.get(item.id)) for item in key.items]
    return replace(key, items=items, settings=key.settings | {"automatic_window": WINDOW})
