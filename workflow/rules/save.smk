rule save:
    """Record the data and the checkpoints in DVC. It locks the repository, so one step does all."""
    localrule: True
    params:
        study=study_json,
    shell:
        MLDAN + " save --study {params.study:q}"
