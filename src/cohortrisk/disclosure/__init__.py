"""What may leave `work/`, by the five rules of `docs/privacy.md`. Start at `tables.disclose`."""
