description: ResNet-50 fully fine-tuned, each method with its own recipe (Digits trains small networks from scratch)
seeds: [0, 1, 2]
extends: parts/digits
overrides:
  - {dataset: [office-home, birds31], set: {steps: 10000}}
  - {dataset: visda, set: {steps: 20000, augment: flip}}
  - {dataset: office-home, method: mcd, set: {discrepancy_weight: 30}}
  - {dataset: visda, method: mcd, set: {discrepancy_weight: 1}}
  - {dataset: office-home, method: [mcc, mdd], set: {bottleneck: 2048}}
  - {dataset: office-home, method: mdd, set: {hidden: 2048}}
  - {dataset: visda, method: mcc, set: {bottleneck: 256, lr: 0.002, temperature: 3}}
  - {dataset: visda, method: shot, set: {lr: 0.001}}
