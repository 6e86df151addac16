"""Says when the clusters only repeat one column, such as a class code, a year or a channel."""

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.errors import Notes


def warn_of_repeated_column(dataset: Dataset, chosen: Partition, notes: Notes) -> None:
    """`chosen` labels every row of the dataset."""
