"""The sentences that publishing adds to a table's `note`, and the warning on all else that a simulated run shows."""

SIMULATED_WARNING = "SIMULATED stand-in data: these numbers show how the workflow behaves, and are not findings."

SIMULATED = "Simulated data, not a finding"
WITHHELD = "Withheld: too few people"
COUNTS_WITHHELD = "Counts withheld: one is small, or would give a small one away"
APPROXIMATE = "Approximate: from counts rounded by a few people, to hide a small one"
SEPARATOR = "; "
