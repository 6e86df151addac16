"""scikit-learn's NMF and LDA, set up to be fitted many times."""

import functools
from typing import Any

import numpy as np

from clustergauge.data.topics.bags import Bags
from clustergauge.models.topics.fit import Fit, TopicModel, fit_on_counts

# From a start by SVD, more steps than the search's hardly move the held-out fit.
_NMF_STEPS, _FINAL_NMF_STEPS = 15, 50
_LDA_STEPS, _FINAL_LDA_STEPS = 2, 10
_WORD_PRIOR = 0.05


def _fit_nmf(steps: int, bags: Bags, k: int, seed: int) -> Fit:
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.pipeline import make_pipeline

    nmf = NMF(k, init="nndsvdar", max_iter=steps, tol=0, random_state=seed)
    pipeline = make_pipeline(TfidfTransformer(), nmf)
    with np.errstate(invalid="ignore"):  # the start divides by 0 where k exceeds the rank
        return fit_on_counts(pipeline, bags, pipeline.fit_transform(bags.counts))


def _fit_lda(steps: int, bags: Bags, k: int, seed: int) -> Fit:
    """Batch variational Bayes from NMF's topics. From a random start it needs many times the steps,
    and still merges some topics while it splits others."""
    from scipy.special import digamma
    from sklearn.decomposition import LatentDirichletAllocation

    start = _fit_nmf(_NMF_STEPS, bags, k, seed)
    assert start.shares is not None
    lda: Any = LatentDirichletAllocation(
        k,
        topic_word_prior=_WORD_PRIOR,
        learning_decay=0,  # with all documents in one batch, a partial fit is then a batch step
        batch_size=bags.n,
        total_samples=bags.n,
        mean_change_tol=0.01,
        random_state=seed,
    ).partial_fit(bags.counts[:1])
    tokens = (bags.lengths @ start.shares)[:, None] * start.probabilities + _WORD_PRIOR
    lda.components_ = tokens = tokens.astype(bags.counts.dtype)
    lda.exp_dirichlet_component_ = np.exp(digamma(tokens) - digamma(tokens.sum(axis=1))[:, None])
    for _ in range(steps):
        lda.partial_fit(bags.counts)
    return fit_on_counts(lda, bags, lda.transform(bags.counts))


TOPIC_MODELS = {
    name: TopicModel(name, functools.partial(fit, quick), functools.partial(fit, final))
    for name, fit, quick, final in (
        ("nmf", _fit_nmf, _NMF_STEPS, _FINAL_NMF_STEPS),
        ("lda", _fit_lda, _LDA_STEPS, _FINAL_LDA_STEPS),
    )
}
