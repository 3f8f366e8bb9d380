"""What the Snakefile needs: each job's settings, when to rerun it, and what to tell the user."""
