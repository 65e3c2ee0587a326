description: an adapter and the heads, trained on frozen ResNet-50 features (Digits trains small networks from scratch)
seeds: [0, 1, 2]
runs_per_job: 20
noise: {images: 250}
extends: [parts/adapter, parts/digits]
overrides:
  - {dataset: [office-home, birds31], set: {steps: 2000}}
  - {dataset: visda, set: {steps: 4000}}
  - {dataset: office-home, method: mcd, set: {discrepancy_weight: 30}}
  - {dataset: visda, method: mcd, set: {discrepancy_weight: 1}}
  # ADDA's recipe has a tenth of this learning rate. Nothing anchors its classes, so keep its pace.
  - {method: adda, set: {reversal: 0.2}}
