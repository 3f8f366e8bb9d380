"""Estimators on arrays of time, status, risk and weights. Of ours, it imports `errors` alone."""
