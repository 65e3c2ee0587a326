rule evaluate:
    """Noise tests, distances and embeddings, from kept weights."""
    input:
        needs("evaluate"),
    output:
        flag("evaluate"),
    log:
        log_file("evaluate"),
    threads: booked("evaluate")
    params:
        stage="evaluate",
        study=study_json,
        cores=cores("evaluate"),
    shell:
        JOB
