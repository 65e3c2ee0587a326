targets: [all_tables, table_4]
caption: Accuracy (%) on Office-31.
published: ML-DAN/4
average: true
plots: [training]
columns:
  - {dataset: office31}
rows:
  - {label: Resnet50, method: source-only}
  - {label: DAN, method: dan}
  - {label: DANN, method: dann}
  - {label: ADDA, method: adda}
  - {label: JAN, method: jan}
  - {label: MADA, method: mada}
  - {label: MCD, method: mcd}
  - {label: CDAN, method: cdan}
  - {label: ML-DAN, method: ml-dan}
