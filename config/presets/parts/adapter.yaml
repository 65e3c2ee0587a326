# An adapter and the heads on a frozen backbone's features, with one optimiser for all methods.
overrides:
  - set:
      frozen: true
      augment: none
      batch_norm: separate
      bottleneck: 0         # the adapter is the bottleneck
      hidden: 256
      head_width: 256
      steps: 1000
      ramp_steps: 100
      history: 5
      lr: 0.01
      backbone_lr_share: 1
      lr_decay: 0
      backbone_momentum: true
      nesterov: true
      weight_decay: 0.001
