targets: [all_tables, table_5]
caption: Accuracy (%) on Office-Home.
published: ML-DAN/5
average: true
columns:
  - {dataset: office-home}
rows:
  - {label: Resnet50, method: source-only}
  - {label: DAN, method: dan}
  - {label: DANN, method: dann}
  - {label: JAN, method: jan}
  - {label: CDAN, method: cdan}
  - {label: ML-DAN, method: ml-dan}
