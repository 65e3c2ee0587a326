targets: [comparison]
title: All methods, on DINOv2
caption: Accuracy (%) on DINOv2-small, with the settings that were made for ResNet-50.
plots: []
first_seed_only: true
set: {validation_share: 0.1, backbone: vit_small_patch14_dinov2.lvd142m}
columns:
  - {dataset: pacs, label: PACS, tasks: leave-one-out}
  - {dataset: office31, label: Office-31}
rows: extended
# See docs/comparison.md for the experiment behind this.
below_first:
  DAN: &shares the target's class shares are not the source's; equal ones remove most of the loss
  DANN: *shares
  ADDA: *shares
  JAN: *shares
  MCD: *shares
  CDAN: *shares
  ML-DAN: *shares
  CDAN+E: *shares
  BSP: *shares
  AFN: *shares
  DSAN: *shares
  MLA-DA: *shares
