targets: [ila_da]
title: ILA-DA
caption: Accuracy (%) of ILA-DA and the methods that it builds on, as a mean over each benchmark's tasks.
published: ILA-DA/1
columns:
  - {dataset: office31, label: Office-31}
  - {dataset: birds31, label: Birds-31}
  - {dataset: digits, label: Digits}
rows:
  - {label: Source Only, method: source-only}
  - {label: DANN, method: dann}
  - {label: CDAN, method: cdan}
  - {label: ILA-DA (DANN), method: ila-da-dann}
  - {label: ILA-DA (CDAN), method: ila-da-cdan}
