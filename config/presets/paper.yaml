description: ResNet-50 fully fine-tuned, each method with its own recipe
seeds: [0, 1, 2]
overrides:
  - {dataset: [office-home, birds31], set: {steps: 10000}}
  - {dataset: visda, set: {steps: 20000, augment: flip}}
  - {dataset: office-home, method: mcd, set: {discrepancy_weight: 30}}
  - {dataset: visda, method: mcd, set: {discrepancy_weight: 1}}
