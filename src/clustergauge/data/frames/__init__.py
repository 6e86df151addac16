"""What the rest of the package asks of a pandas, Polars or Arrow frame."""

from clustergauge.data.frames.columns import find_column, is_frame
from clustergauge.data.frames.features import Features, features_of
from clustergauge.data.frames.labels import label_column, number_column

__all__ = ["Features", "features_of", "find_column", "is_frame", "label_column", "number_column"]
