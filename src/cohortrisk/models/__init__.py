"""Risk models: published equations, fitted models, and repairs that wrap either."""
