"""The one door to `results/`: describe the people, suppress small counts, and write the tables."""
