targets: [all_tables, table_10]
caption: Accuracy (%) on target images with virtual adversarial noise.
kind: noise
published: ML-DAN/10
average: true
columns:
  - {dataset: office31, tasks: [D-A, W-A]}
  - {dataset: office-home, tasks: [Ar-Cl, Pr-Cl]}
# Each row is repeated for each of `noise_levels`.
rows:
  - {label: Resnet50, method: source-only}
  - {label: DA, method: dann}
  - {label: CDAN, method: cdan}
  - {label: ML-DAN, method: ml-dan}
