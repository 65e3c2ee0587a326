targets: [ila_da]
title: ILA-DA on Birds-31
caption: Accuracy (%) on each task of Birds-31.
average: true
columns:
  - {dataset: birds31}
rows:
  - {label: Source Only, method: source-only}
  - {label: DANN, method: dann}
  - {label: CDAN, method: cdan}
  - {label: ILA-DA (DANN), method: ila-da-dann}
  - {label: ILA-DA (CDAN), method: ila-da-cdan}
