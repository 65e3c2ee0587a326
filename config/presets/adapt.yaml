description: what `mldan adapt` trains on frozen features, with a tenth of the source held out
seeds: [0, 1, 2]
runs_per_job: 20
noise: {images: 250}
extends: parts/adapter
overrides:
  - set: {validation_share: 0.1, lr_decay: 0.001, ramp_steps: 1000, batch_norm: joint}
  # Logistic regression on the features themselves.
  - method: [source-only, consensus]
    set: {adapter: 0, probe: true, lr: 0.02, lr_decay: 0.01, weight_decay: 0.04}
  - {method: [dan, ml-dan, coral], set: {batch_norm: separate}}
  - {method: bsp, set: {spectral_weight: 0.002}}   # as in `frozen`
