targets: [all_tables, table_6]
caption: Accuracy (%) on ImageCLEF-DA.
published: ML-DAN/6
average: true
columns:
  - {dataset: imageclef}
rows:
  - {label: Resnet50, method: source-only}
  - {label: DAN, method: dan}
  - {label: DANN, method: dann}
  - {label: JAN, method: jan}
  - {label: MADA, method: mada}
  - {label: CDAN, method: cdan}
  - {label: ML-DAN, method: ml-dan}
