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
below_first:
  DAN: &source it aligns the target with a source whose class shares it lacks
  DANN: *source
  ADDA: *source
  JAN: *source
  MADA: *source
  MCD: *source
  CDAN: *source
  ML-DAN: *source
  ILA-DA (DANN): *source
  ILA-DA (CDAN): *source
  MDD: *source
  Deep CORAL: *source
  CDAN+E: *source
  BSP: *source
  DSAN: *source
  FixBi: *source
  MLA-DA: *source
  MCC: &equal its loss spreads the target over all classes
  SHOT: *equal
  BNM: *equal
  ATDOC: *equal
  AaD: *equal
