# snakemake --cores 8 all_tables [--config preset=paper]. See README.md and docs/architecture.md.
from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/backbone.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/save.smk"


# One rule for each target that config/tables/ names: all_tables, table_1, ..., ila_da, extended.
for target in TARGETS:

    rule:
        name:
            target
        default_target: target == "all_tables"
        localrule: True
        input:
            parts_of(target),
        log:
            f"{LOGS}/target/{target}.log",
        # Without a command, a call that has nothing to do would end without its summary.
        shell:
            "touch {log:q}"


onstart:
    with plain_errors():
        start()


onsuccess:
    with plain_errors():
        finish()


onerror:
    with plain_errors():
        write_what_is_finished()
