targets: [ila_da]
kind: embedding
title: ILA-DA's features
caption: >-
  t-SNE of source and target features, and the affinities that pseudo-labels give within a batch of
  up to eight classes. The batch is sorted by true class, so right pseudo-labels lie on the diagonal.
first_seed_only: true
columns:
  - {dataset: office31, tasks: [A-W]}
rows:
  - {label: DANN, method: dann}
  - {label: ILA-DA (DANN), method: ila-da-dann}
