"""Further measurements of trained models. The output is a copy of their records, as in `train`."""


rule evaluate:
    """Test kept weights under noise, and measure their distances and embeddings."""
    input:
        evaluate_inputs,
    output:
        f"{RECORDS}/evaluate/{{job}}.jsonl",
    log:
        f"{LOGS}/evaluate/{{job}}.log",
    benchmark:
        f"{LOGS}/evaluate/{{job}}.tsv"
    threads: all_cores()
    resources:
        gpu=one_gpu,
        runtime=120,
    shell:
        stage("evaluate {wildcards.job:q} {threads} {output:q}")
