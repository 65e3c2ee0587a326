rule check_pretraining:
    """Refuse weights that are not a pretrained ResNet. Training waits for this."""
    input:
        needs("check"),
    output:
        flag("check"),
    log:
        log_file("check"),
    threads: booked("check")
    params:
        stage="check",
        study=study_json,
        cores=cores("check"),
    shell:
        JOB


rule features:
    """Cache a frozen backbone's features of one dataset."""
    input:
        needs("features"),
    output:
        flag("features"),
    log:
        log_file("features"),
    threads: booked("features")
    params:
        stage="features",
        study=study_json,
        cores=cores("features"),
    shell:
        JOB
