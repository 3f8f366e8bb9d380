"""Findings in words, written once for the page, the manuscript, the terminal and notebooks."""
