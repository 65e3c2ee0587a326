keep-going: true
# Each run has its own lock, so a killed Snakemake needs no --unlock.
nolock: true
# Records are named by content: Snakemake's own provenance has nothing to add.
drop-metadata: true
scheduler: greedy
quiet: [rules, host, reason]
