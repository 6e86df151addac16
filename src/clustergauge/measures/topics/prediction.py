"""How well a model predicts texts that it was not fitted on."""

from clustergauge.measures.declaration import Family, Undefined
from clustergauge.tallies.topics.model import TopicTallies

FAMILY = Family("Prediction", "topic")


@FAMILY.measure(
    better="lower",
    range="1 and above",
    compares_k=True,
    meaning="Among how many equally likely words the model guesses, for half of a held-out "
    "document's tokens, given the other half. Compare it only on one vocabulary.",
    source="clustergauge, by document completion",
    needs=("held_out",),
)
def perplexity(model: TopicTallies) -> float:
    if isinstance(model.completion, str):
        raise Undefined(model.completion)
    return model.completion.perplexity
