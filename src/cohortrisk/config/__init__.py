"""What every settings file shares: strict reading, the vocabulary and the shipped files."""
