"""One module for each question's answer."""
