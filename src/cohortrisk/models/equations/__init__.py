"""Published equations and saved models: their format and their risks."""
