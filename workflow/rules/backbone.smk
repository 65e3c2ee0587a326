"""The pretrained backbone: its weights, their check, and its features for frozen runs."""


rule pretrained_weights:
    """Download pinned weights and verify their checksum."""
    localrule: True
    output:
        f"{CACHE}/weights/{{backbone}}.{{sha256}}.safetensors",
    log:
        f"{LOGS}/pretrained_weights/{{backbone}}.{{sha256}}.log",
    benchmark:
        f"{LOGS}/pretrained_weights/{{backbone}}.{{sha256}}.tsv"
    threads: one_core()
    resources:
        runtime=60,
    shell:
        stage("weights {wildcards.backbone:q}")


rule check_pretraining:
    """Refuse weights that are not pretrained. Training waits for this."""
    input:
        check_inputs,
    output:
        f"{CACHE}/checks/{{job}}.json",
    log:
        f"{LOGS}/check_pretraining/{{job}}.log",
    benchmark:
        f"{LOGS}/check_pretraining/{{job}}.tsv"
    threads: all_cores()
    resources:
        gpu=one_gpu,
        runtime=20,
    shell:
        stage("check-pretraining {wildcards.job:q} {threads}")


rule features:
    """Cache a frozen backbone's features of a dataset."""
    input:
        features_inputs,
    output:
        f"{CACHE}/features/{{job}}.sqlite",
    log:
        f"{LOGS}/features/{{job}}.log",
    benchmark:
        f"{LOGS}/features/{{job}}.tsv"
    threads: all_cores()
    resources:
        gpu=one_gpu,
        runtime=60,
    shell:
        stage("features {wildcards.job:q} {threads} {output:q}")
