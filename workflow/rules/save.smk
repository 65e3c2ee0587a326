rule save:
    """Record the data and the checkpoints in DVC. It locks the repository, so one step does all."""
    localrule: True
    log:
        f"{LOGS}/save/save.log",
    shell:
        stage("save")
