keep-going: true
# Each run has its own lock and state, so a killed Snakemake needs no --unlock and no clean-up.
nolock: true
rerun-incomplete: true
# Content decides what is out of date, not edits of a rule: see workflow/rules/common.smk.
rerun-triggers: [mtime]
scheduler: greedy
logger: [mldan]
