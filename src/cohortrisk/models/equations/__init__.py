"""Published equations and saved models: their format, their risks, and a calculator."""
