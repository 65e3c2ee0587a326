rule train:
    """Train and score one run, or several that are too short for a process each."""
    input:
        needs("train"),
    output:
        flag("train"),
    log:
        log_file("train"),
    threads: booked("train")
    params:
        stage="train",
        study=study_json,
        cores=cores("train"),
    shell:
        JOB
