"""Training. A job is one long run, or several short ones that share a process.

Each run's record goes to results/PRESET/runs/, where nothing is ever deleted or replaced. The
job's output is a copy of its records, one on each line.
"""


rule restore:
    """Bring back from DVC the checkpoints that an evaluation needs. The rest are trained again."""
    localrule: True
    input:
        restore_inputs,
    output:
        f"{RECORDS}/restore/{{job}}.txt",
    log:
        f"{LOGS}/restore/{{job}}.log",
    benchmark:
        f"{LOGS}/restore/{{job}}.tsv"
    threads: one_core()
    resources:
        runtime=60,
    shell:
        stage("restore {wildcards.job:q} {output:q}")


rule train:
    """Train and score runs. A stopped job goes on from its saved state."""
    input:
        train_inputs,
    output:
        f"{RECORDS}/train/{{job}}.jsonl",
    log:
        f"{LOGS}/train/{{job}}.log",
    benchmark:
        f"{LOGS}/train/{{job}}.tsv"
    threads: training_cores
    resources:
        gpu=one_gpu,
        runtime=120,
    shell:
        stage("train {wildcards.job:q} {threads} {output:q}")
