"""Data. Each output is a link to a file named by its content, which Snakemake never deletes."""


wildcard_constraints:
    dataset=r"[^/.]+",
    domain=r"\w+",


rule dataset:
    """Restore a domain from DVC or download it, and verify it."""
    localrule: True
    input:
        dataset_inputs,
    output:
        f"{CACHE}/datasets/{{dataset}}.{{domain}}.pack",
    log:
        f"{LOGS}/dataset/{{dataset}}.{{domain}}.log",
    benchmark:
        f"{LOGS}/dataset/{{dataset}}.{{domain}}.tsv"
    threads: one_core()
    resources:
        runtime=600,
    shell:
        stage("dataset {wildcards.dataset:q} {wildcards.domain:q} {output:q}")


rule decode:
    """Decode a domain's images once for each size."""
    input:
        decode_inputs,
    output:
        f"{CACHE}/images/{{dataset}}.{{domain}}.{{size}}px.rgb",
    log:
        f"{LOGS}/decode/{{dataset}}.{{domain}}.{{size}}px.log",
    benchmark:
        f"{LOGS}/decode/{{dataset}}.{{domain}}.{{size}}px.tsv"
    threads: one_core()
    resources:
        runtime=60,
    shell:
        stage("decode {wildcards.dataset:q} {wildcards.domain:q} {wildcards.size} {output:q}")
