"""One rule for each target that config/tables/ names. They have no outputs, so always aggregate."""

from mldan.console import say
from mldan.jobs import closing

asked_for = []


def pending(target):
    def jobs(wildcards):
        asked_for.append(target)
        return flags(schedule.pending(target))

    return jobs


for target in plan.targets:

    rule:
        name:
            target
        default_target: target == "all_tables"
        localrule: True
        input:
            pending(target),
        params:
            target=target,
            study=study_json,
        shell:
            MLDAN + " report {params.target:q} --study {params.study:q}"


onstart:
    if asked_for:
        say(closing.opening(plan, asked_for))
        closing.show_progress(plan, asked_for)


onerror:
    # One dataset that cannot be had must not cost the other tables.
    if asked_for:
        say(closing.render(plan, asked_for))
