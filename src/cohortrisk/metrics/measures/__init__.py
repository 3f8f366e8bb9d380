"""One module for each family of metrics in `metrics.catalog`."""
