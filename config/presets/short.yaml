description: the paper preset cut to 1,500 steps, with ResNet-50 fully fine-tuned (Digits trains small networks from scratch)
extends: paper
overrides:
  - set: {steps: 1500}
