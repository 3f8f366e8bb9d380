# Outputs take their names only when whole, so the jobs of a killed run can safely be run again.
rerun-incomplete: true
# The default scheduler starts a solver for every decision, which costs more than it saves here.
scheduler: greedy
# One job at a time writes to results/.
resources:
  results_folder: 1
