"""Readers, writers and the tables' schemas."""
