description: an adapter and the heads, trained on frozen ResNet-50 features
seeds: [0, 1, 2]
runs_per_job: 20
noise: {images: 250}
overrides:
  - set:
      frozen: true
      augment: none
      steps: 1000
      ramp_steps: 100
      history: 5
      batch_norm: separate
      bottleneck: 0         # the adapter is the bottleneck
      hidden: 256
      head_width: 256
      lr: 0.01
      backbone_lr_share: 1
      lr_decay: 0
      backbone_momentum: true
      nesterov: true
      weight_decay: 0.001
  - {dataset: [office-home, birds31], set: {steps: 2000}}
  - {dataset: visda, set: {steps: 4000}}
  - {dataset: office-home, method: mcd, set: {discrepancy_weight: 30}}
  - {dataset: visda, method: mcd, set: {discrepancy_weight: 1}}
  # ADDA's recipe has a tenth of this learning rate. Nothing anchors its classes, so keep its pace.
  - {method: adda, set: {reversal: 0.2}}
