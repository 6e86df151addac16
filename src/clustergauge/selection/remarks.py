"""The notes on how a search was made, and on where it fell short."""

from clustergauge.data.dataset import Dataset
from clustergauge.errors import Notes, counted
from clustergauge.models.family import Clustering
from clustergauge.rules.recommendation import Decision
from clustergauge.selection import sample
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.labelling import method_of
from clustergauge.selection.sweeps import ScoredSweep
from clustergauge.selection.views import DESCRIPTIONS, MOST_COLUMNS

# A rival's silhouette needs explaining once it leads by this much.
_NOTABLE_LEAD = 0.05


def note_rankers_search(
    dataset: Dataset, evidence: Evidence, chosen: Clustering, scored: ScoredSweep
) -> None:
    drawn, notes = evidence.sample, evidence.notes
    if dataset.n > sample.MOST_ROWS:
        notes.add(f"{_sampled(sample.MOST_ROWS, dataset.n)}.")
    if drawn.n_copies:
        notes.add(f"The search and the scores left out {counted(drawn.n_copies, 'copied row')}.")
    if (width := drawn.data.vectors.d) > MOST_COLUMNS:
        notes.add(
            f"The search used the first {drawn.views[0].data.vectors.d} principal components of "
            f"the {width:,} columns."
        )
    if chosen.k > 1 and (view := evidence.view_of(chosen)).name != "given":
        notes.add(f"The clusters were found {DESCRIPTIONS[view.name]}.")
    if drawn.views[0].is_continuous:
        _note_rival_silhouette(evidence, chosen, scored)


def note_fetched_sample(dataset: Dataset, held: Dataset, chosen: Clustering, notes: Notes) -> None:
    notes.add(f"{_sampled(held.n, dataset.n)} by {method_of(chosen)}.")


def note_limits(
    dataset: Dataset, held: Dataset, decision: Decision[Clustering], k: int, evidence: Evidence
) -> None:
    notes = evidence.notes
    # Past the number of different rows there is no larger k to try.
    if decision.doubt and k < min(held.count_distinct(k + 1), dataset.n - 1):
        (notes.add if evidence.options.labelings else notes.warn)(decision.doubt)
    if dataset.rows is not None:
        left_out = counted(dataset.n_rows - dataset.n, "row")
        notes.add(f"In the result's labels, -1 marks the {left_out} left out.")


def _sampled(n_drawn: int, n: int) -> str:
    return (
        f"The search, the scores and the rules used a random sample of {n_drawn:,} rows. Then all "
        f"{n:,} were labelled"
    )


def _note_rival_silhouette(evidence: Evidence, chosen: Clustering, scored: ScoredSweep) -> None:
    own, rule = scored.scores[chosen]["silhouette"], scored.rules["silhouette"]
    if rule.k is None or rule.k == chosen.k:
        return
    rival, top = scored.by_k[rule.k], rule.scores[rule.k]
    only_chosen_has_gaps = evidence.is_separated(chosen) and not evidence.is_separated(rival)
    if only_chosen_has_gaps and top > own + _NOTABLE_LEAD:
        evidence.notes.add(
            f"The silhouette prefers {rival.algorithm} with k = {rule.k} ({top:.2f} against "
            f"{own:.2f}). It favours round clusters, and some of those have no gap between them."
        )
