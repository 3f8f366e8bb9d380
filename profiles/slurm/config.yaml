executor: slurm
jobs: 50
local-cores: 1
max-threads: 4
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
# squeue works with or without Slurm's accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
