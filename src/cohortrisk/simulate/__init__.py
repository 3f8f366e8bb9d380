"""Simulated stand-ins for restricted cohorts, written in the layout of the real files."""
