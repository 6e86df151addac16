"""The closest pair of rows across clusters and the farthest inside one, without visiting all pairs.

A `budget` is a count of work, in about nanoseconds of one core. It is never measured by a clock,
so the same input always gets the same answer.
"""
