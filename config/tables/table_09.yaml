targets: [all_tables, table_9]
kind: distance
caption: Cosine distances between easily confused classes of the target domain.
columns:
  - {dataset: office31, tasks: [D-A]}
  - {dataset: office-home, tasks: [Ar-Cl]}
  - {dataset: imageclef, tasks: [P-I]}
  - {dataset: visda}
# The first row's most confused pair of classes, and its anchor, serve every row.
rows:
  - {label: DA, method: dann}
  - {label: ML-DAN, method: ml-dan}
