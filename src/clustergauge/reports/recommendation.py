"""The words in which a search recommends a number of clusters or of topics."""

HOW_SURE = {
    "clear": "The evidence singles this answer out.",
    "likely": "The evidence favours this answer, but does not rule out others.",
    "weak": "This is not settled: another answer may do as well.",
}
