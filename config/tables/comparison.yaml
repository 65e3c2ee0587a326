targets: [comparison]
title: All methods, on two benchmarks
caption: Accuracy (%) as a mean over each benchmark's tasks. PACS adapts from three domains to the fourth. A tenth of the source is held out.
timed: true
plots: [ranking, regret]
set: {validation_share: 0.1}
columns:
  - {dataset: pacs, label: PACS, tasks: leave-one-out}
  - {dataset: office31, label: Office-31}
rows: extended
