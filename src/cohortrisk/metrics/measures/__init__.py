"""One module for each family of metrics in `metrics.catalog`.

A module has `prepare(scored)`, or `prepare(scored, versus)` to compare two models. It does once what all
replicates share, and returns a function from a `Block` to each metric's value in each of its columns.
It raises `NotEstimable` if the data cannot give any; a metric's value may also be such an error.
An optional `WHY_EMPTY` maps a metric to what a NaN means, and an optional `limits(scored, estimate)`
replaces the bootstrap interval. A metric whose `part` is `counted` needs `counted(scored)`, which gives its
unweighted numerators.
"""
