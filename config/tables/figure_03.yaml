targets: [all_tables, figure_3]
kind: per-class
plots: [margins]
caption: Each class's accuracy minus the source-only model's. Below zero is negative transfer.
columns:
  - {dataset: office31, tasks: [D-A]}
# The first row is subtracted from the others.
rows:
  - {label: Resnet50, method: source-only}
  - {label: DANN, method: dann}
  - {label: CDAN, method: cdan}
  - {label: ML-DAN, method: ml-dan}
