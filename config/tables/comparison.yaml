targets: [comparison]
title: All methods, on two benchmarks
caption: Accuracy (%) as a mean over each benchmark's tasks. PACS adapts from three domains to the fourth. A tenth of the source is held out.
timed: true
plots: [ranking, regret]
set: {validation_share: 0.1}
columns:
  - {dataset: pacs, label: PACS, tasks: leave-one-out}
  - {dataset: office31, label: Office-31}
rows: extended
# See docs/comparison.md for the experiment behind these.
below_first:
  MCD: &shares it presses the target towards the source's class shares, which are not the target's
  CDAN: *shares
  CDAN+E: *shares
  ML-DAN: *shares
  MLA-DA: *shares
  MADA: *shares
  FixBi: *shares
  BNM: it presses the target towards equal class shares, which it does not have
  DAN: &wholes it matches the domains as wholes; unequal class shares explain a part of the loss
  DANN: *wholes
  ADDA: *wholes
  JAN: *wholes
  BSP: *wholes
