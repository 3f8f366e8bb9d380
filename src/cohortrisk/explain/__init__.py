"""Why a group is served worse, what repairs it, whether results travel, and whether the data are enough."""
