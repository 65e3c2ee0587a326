# snakemake --profile profiles/slurm all_tables --config preset=paper. See docs/cluster.md.
# It needs the extra: pip install "mldan[slurm]". profiles/default/ applies as well.
executor: slurm

default-resources:
  # Your account and partition go here. Left out, they are the cluster's defaults.
  # slurm_account: my-account
  # slurm_partition: gpu
  mem_mb: 8000
  disk_mb: 1000
  runtime: 60               # minutes

jobs: 50                    # in the queue at once
local-cores: 2              # for downloads and the report, on the login node
retries: 3                  # each goes on from the run's last saved state
latency-wait: 60
slurm-requeue: true          # a pre-empted job goes back into the queue

# squeue forgets a job minutes after it ends, so it is asked only where there is no accounting.
__use_yte__: true
__definitions__: [from subprocess import getstatusoutput]
?if getstatusoutput("sacct --noheader")[0]:
  slurm-status-command: squeue

set-threads: {decode: 8, check_pretraining: 4, features: 4, train: 4, evaluate: 4}

# A job's name begins with its dataset. VisDA's decoded images take 41 GB.
# The rules declare their GPUs. Leave out `tasks`: with it, the plugin adds options that many
# clusters reject.
set-resources:
  train:
    mem_mb: &memory "64000 if wildcards.job.startswith('visda') else 16000"
    runtime: "attempt * (240 if wildcards.job.startswith('visda') else 120)"
  evaluate:
    mem_mb: *memory
    runtime: "attempt * 120"
