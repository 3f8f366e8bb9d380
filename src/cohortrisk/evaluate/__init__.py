"""From a data frame of scored records to tidy tables; start at `evaluate.evaluation.evaluate`."""
