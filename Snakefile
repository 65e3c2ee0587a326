# snakemake --cores 8 all_tables [--config preset=paper]. See README.md.
from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"
include: "workflow/rules/jobs.smk"
include: "workflow/rules/console.smk"
include: "workflow/rules/save.smk"


# One rule for each target that config/tables/ names: all_tables, table_1, ..., ila_da, extended.
# They have no outputs, so they always aggregate whatever records there are.
for target in plan.targets:

    rule:
        name:
            target
        default_target: target == "all_tables"
        localrule: True
        input:
            pending_flags(target),
        log:
            logs.log(CALL, "report", target),
        params:
            target=target,
            study=study_json,
        shell:
            MLDAN + " report {params.target:q} --study {params.study:q} > {log:q} 2>&1"
