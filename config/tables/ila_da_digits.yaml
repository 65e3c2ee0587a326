targets: [ila_da]
title: ILA-DA on Digits
caption: Accuracy (%) on each task of Digits.
average: true
columns:
  - {dataset: digits}
rows:
  - {label: Source Only, method: source-only}
  - {label: DANN, method: dann}
  - {label: CDAN, method: cdan}
  - {label: ILA-DA (DANN), method: ila-da-dann}
  - {label: ILA-DA (CDAN), method: ila-da-cdan}
