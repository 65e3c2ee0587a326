# Small networks from scratch, by CDAN's recipe for digits. They need no GPU.
overrides:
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
