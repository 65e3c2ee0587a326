"""The stages of the work. mldan.jobs.schedule says which jobs there are, and what each needs.

A rule's output is only a flag for this call of Snakemake. What lasts is named by its content, so
neither a timestamp nor Snakemake's clearing of outputs can touch it.
"""


rule train:
    input:
        needed_flags,
    output:
        touch(logs.flag("{call}", "{stage}", "{job}")),
    log:
        logs.log("{call}", "{stage}", "{job}"),
    wildcard_constraints:
        stage="train",
    threads: booked_cores
    params:
        study=study_json,
        cores=used_cores,
    shell:
        MLDAN + " job {wildcards.stage} {wildcards.job:q} --threads {params.cores}"
        " --study {params.study:q} >> {log:q} 2>&1"


# Restores one domain from DVC or downloads it, and verifies it.
use rule train as dataset with:
    wildcard_constraints:
        stage="dataset",


use rule train as pretrained_weights with:
    wildcard_constraints:
        stage="weights",


use rule train as decode with:
    wildcard_constraints:
        stage="decode",


# Refuses weights that are not a pretrained ResNet. Training waits for this.
use rule train as check_pretraining with:
    wildcard_constraints:
        stage="check",


# Caches a frozen backbone's features of one dataset.
use rule train as features with:
    wildcard_constraints:
        stage="features",


# Brings back from DVC the checkpoints that an evaluation needs.
use rule train as restore with:
    wildcard_constraints:
        stage="restore",


# Noise tests, distances and embeddings, from kept weights.
use rule train as evaluate with:
    wildcard_constraints:
        stage="evaluate",


# Only these use the network, so a cluster's nodes need none.
localrules:
    dataset,
    pretrained_weights,
    restore,
