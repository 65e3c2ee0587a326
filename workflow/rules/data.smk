rule dataset:
    """Download and verify one domain, unless it is on disk."""
    input:
        needs("dataset"),
    output:
        flag("dataset"),
    log:
        log_file("dataset"),
    threads: booked("dataset")
    params:
        stage="dataset",
        study=study_json,
        cores=cores("dataset"),
    shell:
        JOB


rule decode:
    """Decode one domain into the byte cache."""
    input:
        needs("decode"),
    output:
        flag("decode"),
    log:
        log_file("decode"),
    threads: booked("decode")
    params:
        stage="decode",
        study=study_json,
        cores=cores("decode"),
    shell:
        JOB
