targets: [all_tables, table_2]
caption: Accuracy (%) of ML-DAN by the weight of the triplet loss, zeta.
row_header: zeta
published: ML-DAN/2
average: true
plots: [sweep]
columns:
  - {dataset: office31, tasks: [D-A, W-A]}
rows:
  - {label: "0.01", method: ml-dan, set: {triplet_weight: 0.01}}
  - {label: "0.05", method: ml-dan, set: {triplet_weight: 0.05}}
  - {label: "0.08", method: ml-dan, set: {triplet_weight: 0.08}}
  - {label: "0.1", method: ml-dan, set: {triplet_weight: 0.1}}
  - {label: "0.2", method: ml-dan, set: {triplet_weight: 0.2}}
  - {label: "0.5", method: ml-dan, set: {triplet_weight: 0.5}}
