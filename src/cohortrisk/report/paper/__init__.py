"""The manuscript: the same estimates and findings as the page, in a journal's voice."""
