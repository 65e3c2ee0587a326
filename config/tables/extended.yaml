targets: [extended]
title: All methods
caption: Accuracy (%) on Office-31, as a mean over its tasks, by the rule that picks the checkpoint. A tenth of the source is held out.
set: {validation_share: 0.1}
columns:
  - {dataset: office31, label: last, selection: last}
  - {dataset: office31, label: target-batch-norm, selection: target-batch-norm}
  - {dataset: office31, label: source-validation, selection: source-validation}
  - {dataset: office31, label: information, selection: information}
  - {dataset: office31, label: bnm, selection: bnm}
  - {dataset: office31, label: class-ami, selection: class-ami}
  - {dataset: office31, label: oracle, selection: oracle}
rows:
  - {label: Source Only, method: source-only}
  - {label: DAN, method: dan}
  - {label: DANN, method: dann}
  - {label: ADDA, method: adda}
  - {label: JAN, method: jan}
  - {label: MADA, method: mada}
  - {label: MCD, method: mcd}
  - {label: CDAN, method: cdan}
  - {label: ML-DAN, method: ml-dan}
  - {label: ILA-DA (DANN), method: ila-da-dann}
  - {label: ILA-DA (CDAN), method: ila-da-cdan}
  - {label: MCC, method: mcc}
  - {label: MDD, method: mdd}
  - {label: SHOT, method: shot}
  - {label: Consensus, method: consensus}
  - {label: Deep CORAL, method: coral}
  - {label: CDAN+E, method: cdan-e}
  - {label: BSP, method: bsp}
  - {label: AFN, method: afn}
  - {label: DSAN, method: dsan}
  - {label: BNM, method: bnm}
  - {label: ATDOC, method: atdoc}
  - {label: FixBi, method: fixbi}
  - {label: MLA-DA, method: mla-da}
  - {label: AaD, method: aad}
