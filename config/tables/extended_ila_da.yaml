targets: [extended]
title: ILA-DA's control
caption: >-
  Accuracy (%) on Office-31 of ILA-DA without its contrastive loss, which leaves its recipe: larger,
  balanced batches, a start on the source alone, and its own discriminator. A tenth of the source is
  held out.
average: true
set: {validation_share: 0.1}
columns:
  - {dataset: office31}
rows:
  - {label: DANN, method: dann}
  - {label: "ILA-DA (DANN), no contrast", method: ila-da-dann, set: {contrast_weight: 0}}
  - {label: ILA-DA (DANN), method: ila-da-dann}
  - {label: CDAN, method: cdan}
  - {label: "ILA-DA (CDAN), no contrast", method: ila-da-cdan, set: {contrast_weight: 0}}
  - {label: ILA-DA (CDAN), method: ila-da-cdan}
