targets: [all_tables, table_3]
caption: Accuracy (%) of ML-DAN with fixed margins and with the dynamic one.
row_header: margin
published: ML-DAN/3
average: true
plots: [sweep]
columns:
  - {dataset: office31, tasks: [D-A, W-A]}
rows:
  - {label: "0.1", method: ml-dan, set: {fixed_margin: 0.1}}
  - {label: "0.2", method: ml-dan, set: {fixed_margin: 0.2}}
  - {label: "0.4", method: ml-dan, set: {fixed_margin: 0.4}}
  - {label: "0.6", method: ml-dan, set: {fixed_margin: 0.6}}
  - {label: "0.8", method: ml-dan, set: {fixed_margin: 0.8}}
  - {label: "1", method: ml-dan, set: {fixed_margin: 1}}
  - {label: dynamic adjusting margin, method: ml-dan}
