"""From files as they are delivered to one row per person and exam, in one vocabulary."""
