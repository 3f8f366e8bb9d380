"""Our speed and memory beside the best R tools, measured in one run."""
