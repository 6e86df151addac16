"""Distances between two blocks of rows, a tile at a time, and what all the kernels agree on."""

from typing import TypeAlias

from clustergauge.runtime.arrays import Floats

# What a kernel makes of the differences between two rows.
SQUARED, ROOT, MANHATTAN = range(3)

# A distance got by subtracting from two norms has lost too many digits below this share of them.
CANCELLED_BELOW = 1e-4
# Likewise in float32, where it keeps a distance's relative error near 1e-7.
CANCELLED_IN_SINGLE = 0.4
# Squares that float32 holds with all its digits.
SINGLE_SQUARES = 1e-30, 1e30

# Past this width, BLAS outruns our own products.
MOST_COLUMNS_WITHOUT_BLAS = 96

# The place of a strip's first source, and its distances: a row per source, a column per query.
# The array is reused for the next strip.
Strip: TypeAlias = tuple[int, Floats]
