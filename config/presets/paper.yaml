description: ResNet-50 fully fine-tuned, each method with its own recipe (Digits trains small networks from scratch)
seeds: [0, 1, 2]
overrides:
  - {dataset: [office-home, birds31], set: {steps: 10000}}
  - {dataset: visda, set: {steps: 20000, augment: flip}}
  - {dataset: office-home, method: mcd, set: {discrepancy_weight: 30}}
  - {dataset: visda, method: mcd, set: {discrepancy_weight: 1}}
  - {dataset: office-home, method: [mcc, mdd], set: {bottleneck: 2048}}
  - {dataset: visda, method: mcc, set: {bottleneck: 256, lr: 0.002, temperature: 3}}
  - {dataset: visda, method: shot, set: {lr: 0.001}}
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
