"""Estimators on arrays of time, status, risk and weights. Imports nothing else of ours."""
