targets: [ila_da]
title: ILA-DA's control on Digits
caption: Accuracy (%) of ILA-DA on DANN without its contrastive loss, which leaves the rest of its recipe.
columns:
  - {dataset: digits, tasks: [M-U]}
rows:
  - {label: DANN, method: dann}
  - {label: "ILA-DA (DANN), no contrast", method: ila-da-dann, set: {contrast_weight: 0}}
  - {label: ILA-DA (DANN), method: ila-da-dann}
