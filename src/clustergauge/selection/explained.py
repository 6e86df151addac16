"""A model for each level of a choice, and the explanation of the first that has clusters."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.errors import Notes
from clustergauge.explaining.explain import explanation_of
from clustergauge.explaining.explanation import Explanation
from clustergauge.explaining.recipe import MOST_CLUSTERS, Placing, Recipe
from clustergauge.explaining.sample import Sample, cluster_codes
from clustergauge.models.family import Clustering
from clustergauge.models.model import Discriminants
from clustergauge.selection.labelling import method_of, places_in_whole, predict_rows
from clustergauge.selection.options import SearchOptions
from clustergauge.selection.result import Candidate


def explained(
    dataset: Dataset,
    levels: Mapping[Clustering, Candidate],
    partitions: Mapping[Clustering, Partition],
    by_model: set[Clustering],
    options: SearchOptions,
    notes: Notes,
) -> tuple[dict[Clustering, Recipe], Explanation | None]:
    """`partitions` are of the whole dataset, and those `by_model` are their models' own."""
    kept = [one for one, level in levels.items() if 0 < level.k <= MOST_CLUSTERS]
    if len(kept) < len(levels):
        notes.add(f"A clustering has names and a model only up to {MOST_CLUSTERS:,} clusters.")
    if not kept:
        return {}, None
    described = next((one for one in levels if levels[one].k > 1), kept[0])
    first = described if described in kept else kept[0]
    placed, partition = dataset.with_coordinates(), partitions[first]
    if not len(partition.codes):  # of rows in chunks, only the recommended labels are at hand
        ((codes, _),) = predict_rows(
            dataset.vectors, [first.model], [first.partition.k], [True], options.threads
        )
        places = places_in_whole(first, partition).astype(np.int32)
        partition = replace(partition, codes=places[codes])
    sample, recipes = Sample.of(placed, partition, options.random_state), {}
    for one in kept:
        own = partition if one is first else partitions[one]
        # Others' labels come without a model, and one for distances would take no table.
        is_learned = one not in by_model and (
            one.family.takes == "anything" or placed is not dataset
        )
        recipe = _recipe(placed, one, levels[one], own, sample, options, is_learned=is_learned)
        if one not in by_model:
            own_notes = notes if one is kept[0] else Notes()
            recipe = recipe.with_exceptions(placed, own, options.threads, own_notes)
        recipes[one] = recipe
    if first is not described:
        return recipes, None
    found = explanation_of(placed, partition, recipes[first], options.data, options.threads, notes)
    return recipes | {first: found._recipe}, found


def _recipe(
    dataset: Dataset,
    clustering: Clustering,
    level: Candidate,
    partition: Partition,
    sample: Sample,
    options: SearchOptions,
    *,
    is_learned: bool,
) -> Recipe:
    labels, k, places = level._names.tolist(), level.k, places_in_whole(clustering, partition)
    if len(partition.codes):
        codes = cluster_codes(partition, partition.codes[sample.rows])
    else:
        codes = cluster_codes(partition, places[clustering.model.predict(sample.values)])
    if partition.noise is not None:
        labels.append(partition.names[[partition.noise]].tolist()[0])
    own = None
    if k == 1:  # a constant score, which keeps no rows
        only = np.zeros(1, np.intp)
        rule = Discriminants(only, np.zeros((1, sample.values.shape[1])), np.zeros(1))
        own = Placing(rule, only, "putting all rows in one cluster")
    elif not is_learned:
        clusters = cluster_codes(partition, places, noise=k)
        own = Placing(clustering.model, clusters, method_of(clustering))
    return Recipe.of(dataset, options.data, sample, codes, labels, k, options.threads, own)
