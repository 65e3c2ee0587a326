description: small made-up digit domains, with heads trained on frozen ResNet-18 features
seeds: [0, 1]
runs_per_job: 100
noise: {images: 100}
stand_ins:
  office31: {A: PenPhoto, D: Font, W: Pen}
  office-home: {Ar: Pen, Cl: FontPhoto, Pr: Font, Rw: PenPhoto}
  imageclef: {I: Pen, P: FontPhoto, C: Font}
  visda: {Syn: FontPhoto, Real: PenPhoto}
  birds31: {C: Font, I: FontPhoto, N: PenPhoto}
  pacs: {A: Pen, C: Font, P: PenPhoto, S: FontPhoto}
  digits: {M: Pen, U: Font, S: FontPhoto}
extends: parts/adapter
overrides:
  - set:
      backbone: resnet18
      resize: 64
      crop: 64
      steps: 120
      ramp_steps: 120
      history: 3
      adapter: 64
      hidden: 64
      head_width: 64
      lr: 0.02
      lr_decay: 0.001
      discrepancy_weight: 1
      mining_pool: 64
      precision: fp32
  - {method: fixbi, set: {baseline: cdan, source_share: 0.7}}   # as in `frozen`
