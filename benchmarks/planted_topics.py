"""Generated document collections whose number of topics is known.

Every collection has topics of unequal size and a background vocabulary that all documents share.
The kinds differ in how a document is written. Within a kind, the vocabulary, the documents'
length, the topics' sizes and their share of the words are drawn anew for each seed.
"""

import numpy as np
from scipy import sparse

KINDS = {
    "blocks": "each topic has words of its own",
    "overlapping": "topics are sparse draws from one vocabulary",
    "mixed": "documents borrow up to a third of their topical words from other topics",
    "bursty": "a word used once in a document tends to come again, and lengths vary widely",
    "related": "topics come in pairs that share a third of their words",
    "short": "documents of about 25 words",
}


def planted_counts(kind, n_topics, seed):
    """A documents x words matrix of counts, and each document's topic."""
    rng = np.random.default_rng([seed, n_topics, list(KINDS).index(kind)])
    n_words = int(rng.choice([1000, 2000, 5000]))
    background = _zipf(n_words, rng.choice([0.0, 0.8, 1.1]))
    topics = _topics(kind, n_topics, n_words, rng)
    smallest, ratio = rng.integers(20, 50), rng.uniform(2, 8)
    sizes = smallest * ratio ** np.r_[0, 1, rng.random(n_topics - 2)]
    truth = rng.permutation(np.repeat(np.arange(n_topics), sizes.astype(int)))
    mean_length = 25 if kind == "short" else rng.uniform(50, 150)
    mean_share = rng.uniform(0.35, 0.6) if kind == "short" else rng.uniform(0.2, 0.5)
    rows = []
    for topic in truth:
        own, share = topics[topic], mean_share
        length = rng.poisson(mean_length) + 1
        if kind == "mixed":
            borrowed = rng.uniform(0, 1 / 3)
            own = (1 - borrowed) * own + borrowed * rng.dirichlet([0.2] * n_topics) @ topics
            share = rng.beta(12 * share, 12 * (1 - share))
        words = share * own + (1 - share) * background
        if kind == "bursty":
            words = rng.dirichlet(200 * words + 1e-6)
            length = int(mean_length * rng.lognormal(0, 0.6)) + 10
        rows.append(rng.multinomial(length, words / words.sum()))
    return sparse.csr_array(np.array(rows)), truth


def drawn_from_lda(n_topics, seed):
    """Counts in which every document mixes topics as LDA has it, over a shared background.

    The seed also draws the vocabulary, how sparse the topics and the mixtures are, the topics'
    sizes, the documents' number and length, and the background's share and whether that varies.
    """
    rng = np.random.default_rng([seed, n_topics])
    n_words = int(rng.choice([1000, 2500, 6000]))
    background = _zipf(n_words, rng.choice([0.7, 1.0, 1.1]))
    favoured = _zipf(n_words, rng.choice([0.0, 0.0, 0.5]))
    topics = rng.dirichlet(rng.choice([0.01, 0.03, 0.1]) * n_words * favoured, n_topics)
    sizes = rng.choice([1, 3, 6]) ** rng.random(n_topics)
    alpha = rng.choice([0.03, 0.1, 0.2]) * sizes / sizes.mean()
    n_documents = max(int(n_topics * rng.uniform(35, 80)), int(rng.uniform(400, 1200)))
    lengths = rng.uniform(40, 180) * rng.lognormal(0, rng.choice([0.1, 0.5]), n_documents)
    shared, steadiness = rng.uniform(0.15, 0.6), rng.choice([10, 1e6])
    rows = []
    for length in lengths.astype(int) + 5:
        share = rng.beta(steadiness * shared, steadiness * (1 - shared))
        words = share * background + (1 - share) * rng.dirichlet(alpha) @ topics
        rows.append(rng.multinomial(length, words / words.sum()))
    return sparse.csr_array(np.array(rows))


def shuffled(texts, seed):
    """The same words in documents of the same lengths, dealt out at random."""
    documents = [text.split() for text in texts]
    words = np.random.default_rng(seed).permutation([word for one in documents for word in one])
    ends = np.cumsum([len(one) for one in documents])
    return [" ".join(part) for part in np.split(words, ends[:-1])]


def as_texts(counts):
    rows = (counts[[row]] for row in range(counts.shape[0]))
    return [" ".join(f"w{word}" for word in np.repeat(row.indices, row.data)) for row in rows]


def _topics(kind, n_topics, n_words, rng):
    if kind == "overlapping":
        return rng.dirichlet([rng.uniform(30, 150) / n_words] * n_words, size=n_topics)
    width = min(int(rng.integers(30, 150)), n_words // (2 * n_topics))
    weights = _zipf(width, rng.choice([0.0, 0.7, 1.0]))
    topics = np.zeros((2 * n_topics, n_words))
    for topic, words in zip(
        topics, rng.permutation(n_words)[: len(topics) * width].reshape(-1, width), strict=True
    ):
        topic[words] = weights
    own, families = topics[:n_topics], topics[n_topics:]
    return (2 * own + families[np.arange(n_topics) // 2]) / 3 if kind == "related" else own


def _zipf(size, exponent):
    weights = np.arange(1, size + 1) ** -exponent
    return weights / weights.sum()
