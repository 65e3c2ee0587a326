targets: [extended]
title: ML-DAN's controls
caption: Accuracy (%) of ML-DAN beside the two controls that its paper lacks.
row_header: Variant
average: true
columns:
  - {dataset: office31, tasks: [D-A, W-A]}
rows:
  - {label: dynamic margin, method: ml-dan}
  - {label: fixed margin 5, method: ml-dan, set: {fixed_margin: 5}}
  - {label: mining off, method: ml-dan, set: {mining: false}}
