targets: [comparison]
title: All methods, on skewed targets
caption: Accuracy (%) where the target is long-tailed, or has only half of the classes. Office-31 is the mean of A-W and D-A, and PACS of the targets Cartoon and Sketch.
plots: []
first_seed_only: true
set: {validation_share: 0.1}
columns:
  - {dataset: office31, label: Office-31 long-tailed, tasks: [A-W, D-A], set: {target_classes: long-tailed}}
  - {dataset: office31, label: Office-31 half, tasks: [A-W, D-A], set: {target_classes: half}}
  - {dataset: pacs, label: PACS long-tailed, tasks: [A+P+S-C, A+C+P-S], set: {target_classes: long-tailed}}
  - {dataset: pacs, label: PACS half, tasks: [A+P+S-C, A+C+P-S], set: {target_classes: half}}
rows: extended
