description: an adapter and the heads, trained on frozen ResNet-50 features (Digits trains small networks from scratch)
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
  # The small digit networks need no GPU, so they train in full, as in `paper`.
  - {dataset: digits, set: {frozen: false, batch_norm: joint, ramp_steps: 1000, history: 10}}
  - {dataset: digits, method: [dan, ml-dan], set: {batch_norm: separate}}
  - dataset: digits
    set:
      backbone: lenet
      resize: 28
      crop: 28
      augment: none
      steps: 9380           # ten passes over MNIST
      batch_size: 64
      per_class: 12
      bottleneck: 0
      hidden: 500
      head_width: 500
      lr: 0.01
      backbone_lr_share: 1
      lr_decay: 0
      lr_drop_every: 4690
      nesterov: false
      weight_decay: 0.0005
  - dataset: digits
    task: [S-M, S-U, M-S, U-S]
    set: {backbone: dtn, resize: 32, crop: 32, lr: 0.03, lr_drop_every: 2814, lr_drop: 0.3}
