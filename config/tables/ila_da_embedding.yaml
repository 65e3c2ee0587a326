targets: [ila_da]
kind: embedding
caption: t-SNE of source and target features.
first_seed_only: true
columns:
  - {dataset: office31, tasks: [A-W]}
rows:
  - {label: DANN, method: dann}
  - {label: ILA-DA (DANN), method: ila-da-dann}
