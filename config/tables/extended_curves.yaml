targets: [extended]
kind: curves
title: Learning curves of the controls
caption: Target accuracy during training, for ML-DAN and its two controls.
columns:
  - {dataset: office31, tasks: [D-A, W-A]}
rows:
  - {label: dynamic margin, method: ml-dan}
  - {label: fixed margin 5, method: ml-dan, set: {fixed_margin: 5}}
  - {label: mining off, method: ml-dan, set: {mining: false}}
