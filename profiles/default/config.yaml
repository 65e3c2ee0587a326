keep-going: true
rerun-incomplete: true
# Each run has its own lock, so a killed Snakemake needs no --unlock.
nolock: true
# Records are named by content: Snakemake's own provenance has nothing to add.
rerun-triggers: mtime
scheduler: greedy
quiet: [rules, host, reason]
