"""The words in which a search recommends a number of clusters or of topics."""

HOW_SURE = {
    "clear": "The evidence singles this answer out.",
    "likely": "The evidence favours this answer, but does not rule out others.",
    "weak": "This is not settled: another answer may do as well.",
}

# For headlines. Tables and the JSON have the names, which are what `algorithm=` takes.
CLUSTERERS = {
    "kmeans": "k-means",
    "kmedoids": "k-medoids",
    "ward": "Ward's method",
    "gmm": "a mixture model",
    "tied_gmm": "a mixture model",
    "diagonal_gmm": "a mixture model",
    "latent_class": "latent class analysis",
    "hdbscan": "following dense regions",
    "single": "linking nearest neighbours",
    "graph": "linking near neighbours",
    "leiden": "communities of near neighbours",
    "average": "average linkage",
    "complete": "complete linkage",
    "rb": "repeated bisection",
    "rbr": "repeated bisection",
    "direct": "direct partitioning",
}
TOPIC_MODELS = {"nmf": "matrix factorisation (NMF)", "lda": "latent Dirichlet allocation (LDA)"}
