targets: [all_tables, table_7]
caption: Accuracy (%) on VisDA-2017.
published: ML-DAN/7
columns:
  - {dataset: visda}
rows:
  - {label: Resnet50, method: source-only}
  - {label: RevGrad, method: dann}
  - {label: DAN, method: dan}
  - {label: MCD, method: mcd}
  - {label: CDAN, method: cdan}
  - {label: ML-DAN, method: ml-dan}
