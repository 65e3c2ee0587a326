targets: [all_tables, table_1]
caption: Accuracy (%) of ML-DAN by the number of critical samples, l.
row_header: l
published: ML-DAN/1
average: true
plots: [sweep]
columns:
  - {dataset: office31, tasks: [D-A, W-A]}
rows:
  - {label: "1", method: ml-dan, set: {critical_samples: 1}}
  - {label: "2", method: ml-dan, set: {critical_samples: 2}}
  - {label: "3", method: ml-dan, set: {critical_samples: 3}}
  - {label: "4", method: ml-dan, set: {critical_samples: 4}}
  - {label: "5", method: ml-dan, set: {critical_samples: 5}}
