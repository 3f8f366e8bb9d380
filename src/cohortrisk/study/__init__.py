"""A study: its file, who is eligible, who trains and who is scored."""
