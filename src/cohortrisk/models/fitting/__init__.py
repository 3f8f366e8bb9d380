"""The numerical work behind the kinds of model that learn from training rows."""
