"""The evidence on one number of topics: runs that each leave other documents out."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.topics.bags import Bags
from clustergauge.data.topics.model import row_shares
from clustergauge.measures.topics.coherence import mean_where_defined
from clustergauge.measures.topics.spread import exclusivity
from clustergauge.models.topics.fit import Fit
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.tallies.topics.model import TopicTallies
from clustergauge.topics.held_out import document_shares, predicted, smoothed
from clustergauge.topics.over_k import criteria

TOP_WORDS = 10
_FOLDS = 5
_STEPS = 20
_HALVINGS = 4  # of the vocabulary in each run, so that no single one decides


@dataclass(frozen=True, eq=False)
class _Completion:
    """Documents' counts of the words that `is_seen` marks, and of the others."""

    rows: Ints
    is_seen: Bools
    seen: Sparse
    hidden: Sparse


@dataclass(frozen=True, eq=False)
class Split:
    """What one run is fitted on and judged by, the same for every k.

    Half of the vocabulary predicts the other half, and the other way round. Were the tokens halved
    instead, a word that a document repeats would predict itself, which rewards ever more topics.
    """

    seed: int
    fitted: Bags
    held_out: Bags
    completions: list[_Completion]

    @classmethod
    def several(cls, bags: Bags, n_runs: int, random_state: int) -> list["Split"]:
        rng = np.random.default_rng(random_state)
        folds = rng.permutation(bags.n) % max(_FOLDS, n_runs)
        splits = []
        for run in range(n_runs):
            fitted, held_out = (bags.take(np.flatnonzero(r)) for r in (folds != run, folds == run))
            completions = []
            for rows in np.array_split(np.arange(held_out.n), min(_HALVINGS, held_out.n)):
                half, counts = rng.permutation(len(bags.words)) % 2 == 0, held_out.counts[rows]
                completions += [
                    _Completion(rows, seen, counts[:, seen], counts[:, ~seen])
                    for seen in (half, ~half)
                ]
            splits.append(cls(int(rng.integers(2**31)), fitted, held_out, completions))
        return splits

    def gains(self, probabilities: Floats) -> Floats:
        """For each held-out document, by how much its log-likelihood exceeds that without topics.

        The words' frequencies serve as one more topic, and each prediction is drawn towards them by
        the weight that fits best. So no model loses for its zeros, or for having no background.
        """
        from scipy.optimize import minimize_scalar

        topics = np.vstack([probabilities, self.fitted.frequencies])
        parts = [_ratios(topics, completion) for completion in self.completions]
        owners, counts, ratios = map(np.concatenate, zip(*parts, strict=True))

        def gains(trust: float) -> Floats:
            return np.asarray(counts * np.log1p(trust * (ratios - 1)))

        best = minimize_scalar(lambda x: -gains(x).sum(), bounds=(0, 1), options={"xatol": 0.002})
        return np.bincount(owners, gains(best.x), self.held_out.n).astype(float)


def _ratios(topics: Floats, completion: _Completion) -> tuple[Ints, Floats, Floats]:
    """Each hidden entry's document, count, and probability over that in the last topic."""
    seen, hidden = topics[:, completion.is_seen], topics[:, ~completion.is_seen]
    # Within half of the vocabulary a topic weighs as much as it has there.
    shares = document_shares(row_shares(seen), completion.seen, _STEPS)
    shares = row_shares(shares * (hidden.sum(axis=1) / seen.sum(axis=1)))
    hidden, counts = row_shares(hidden), completion.hidden
    ratios = predicted(hidden, shares, counts) / hidden[-1, counts.indices]
    return np.repeat(completion.rows, np.diff(counts.indptr)), counts.data, ratios


@dataclass(frozen=True, eq=False)
class Run:
    """`directions` tell each topic from the words' frequencies. `widest` is the effective share of
    the documents over which the most widespread topic is spread."""

    gains: Floats
    n_tokens: float
    directions: Floats
    widest: float
    words: list[list[str]]
    figures: dict[str, float]

    @classmethod
    def of(cls, fit: Fit, split: Split) -> "Run":
        probabilities, fitted = smoothed(fit.probabilities), split.fitted
        shares = document_shares(probabilities, fitted.counts) if fit.shares is None else fit.shares
        directions = (probabilities - fitted.frequencies) / np.sqrt(fitted.frequencies)
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-12)
        spread = shares.mean(axis=0) ** 2 / np.maximum((shares**2).mean(axis=0), 1e-12)
        own_words = exclusivity(TopicTallies(fit.topics, {}, {})).values
        return cls(
            split.gains(probabilities),
            float(split.held_out.lengths.sum()),
            directions,
            float(spread.max()),
            fit.topics.top(TOP_WORDS),
            {"exclusivity": float(mean_where_defined(own_words))}
            | criteria(probabilities, fitted.lengths @ shares / fitted.lengths.max()),
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """The runs with `k` topics. `gains` go by held-out document, and sum to the gain a token."""

    k: int
    gains: Floats
    stability: float
    widest: float
    words: list[list[list[str]]]
    figures: list[dict[str, float]]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Trial":
        from scipy.optimize import linear_sum_assignment

        alike = np.zeros(len(runs))
        for a, b in itertools.combinations(range(len(runs)), 2):
            cosines = runs[a].directions @ runs[b].directions.T
            alike[[a, b]] += cosines[linear_sum_assignment(cosines, maximize=True)].clip(0).mean()
        alike /= len(runs) - 1
        return cls(
            len(runs[0].words),
            np.concatenate([run.gains for run in runs]) / sum(run.n_tokens for run in runs),
            float(alike.mean()),
            float(np.median([run.widest for run in runs])),
            [run.words for run in runs],
            [
                {"held_out_gain": run.gains.sum() / run.n_tokens, "stability": own, **run.figures}
                for run, own in zip(runs, alike.tolist(), strict=True)
            ],
        )

    @property
    def gain(self) -> float:
        return float(self.gains.sum())

    def error(self, other: "Trial | None" = None) -> float:
        """The standard error of the gain, or of its difference from another's, over documents."""
        values = self.gains if other is None else self.gains - other.gains
        return float(values.std() * np.sqrt(len(values)))
