targets: [ila_da]
kind: embedding
title: ILA-DA's features
caption: t-SNE of source and target features, and the affinities within one batch by pseudo-label.
first_seed_only: true
columns:
  - {dataset: office31, tasks: [A-W]}
rows:
  - {label: DANN, method: dann}
  - {label: ILA-DA (DANN), method: ila-da-dann}
