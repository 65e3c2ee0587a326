# What the papers claim. Each claim is judged on each benchmark of its tables: see docs/report.md.
#   best: ROW         that row is better than every other row
#   pairs: [[A, B]]   row A is better than row B; B may be a number instead of a row's label
#   tasks: [T, U]     only on these tasks' columns

- id: beats-baselines
  text: ML-DAN beats each baseline.
  tables: [table_04, table_05, table_06, table_07]
  best: ML-DAN

- id: best-l
  text: l = 2 is the best number of critical samples.
  tables: [table_01]
  best: "2"

- id: best-zeta
  text: zeta = 0.08 is the best weight for the triplet loss.
  tables: [table_02]
  best: "0.08"

- id: dynamic-margin
  text: The dynamic margin beats each fixed one.
  tables: [table_03]
  best: dynamic adjusting margin

- id: dynamic-margin-control
  text: The dynamic margin beats a fixed one of its own starting size, which the paper did not try.
  tables: [extended_controls]
  pairs:
    - [dynamic margin, fixed margin 5]

- id: adversarial-term-helps
  text: The adversarial term helps.
  tables: [table_08]
  pairs:
    - [Em - ED, Em]
    - [Em + zeta EG - ED, Em + zeta EG]

- id: triplet-term-helps
  text: The triplet term helps.
  tables: [table_08]
  pairs:
    - [Em + zeta EG, Em]
    - [Em + zeta EG - ED, Em - ED]
    - [Em + zeta EG + eta Ee - ED, Em + eta Ee - ED]

- id: entropy-term-helps
  text: The entropy term helps.
  tables: [table_08]
  pairs:
    - [Em + eta Ee - ED, Em - ED]
    - [Em + zeta EG + eta Ee - ED, Em + zeta EG - ED]

- id: binary-term-helps
  text: The binary classifiers help.
  tables: [table_08]
  pairs:
    - [Em + Eb + zeta EG + eta Ee - ED, Em + zeta EG + eta Ee - ED]

- id: mining-speeds-learning
  text: Mining triplets speeds up learning.
  tables: [extended_curves]
  measure: learning-speed
  pairs:
    - [dynamic margin, mining off]

- id: separates-more
  text: ML-DAN separates confused classes further than DANN does.
  tables: [table_09]
  measure: separation
  pairs:
    - [ML-DAN, DA]

- id: separates-fully
  text: With ML-DAN, an anchor's farthest positive is closer than its nearest negative.
  tables: [table_09]
  measure: separation
  pairs:
    - [ML-DAN, 0]

- id: loses-least-under-noise
  text: ML-DAN loses the least accuracy under adversarial noise.
  tables: [table_10]
  measure: noise-drop
  best: ML-DAN

- id: less-negative-transfer
  text: ML-DAN harms fewer classes than DANN and CDAN do.
  tables: [figure_03]
  measure: classes-harmed
  pairs:
    - [ML-DAN, DANN]
    - [ML-DAN, CDAN]

- id: avoids-negative-transfer
  text: ML-DAN avoids negative transfer, harming fewer than two classes.
  tables: [figure_03]
  measure: classes-harmed
  pairs:
    - [ML-DAN, 2]

- id: ila-da-improves-dann
  text: ILA-DA improves DANN.
  tables: [ila_da]
  pairs:
    - [ILA-DA (DANN), DANN]

- id: ila-da-improves-cdan
  text: ILA-DA improves CDAN.
  tables: [ila_da]
  pairs:
    - [ILA-DA (CDAN), CDAN]

- id: ila-da-improves-mnist-usps
  text: ILA-DA improves DANN and CDAN between MNIST and USPS, two of the poster's three digit tasks.
  tables: [ila_da_digits]
  tasks: [M-U, U-M]
  pairs:
    - [ILA-DA (DANN), DANN]
    - [ILA-DA (CDAN), CDAN]

- id: ila-da-contrast-helps
  text: ILA-DA's contrastive loss helps when the rest of its recipe stays the same.
  tables: [extended_ila_da]
  pairs:
    - [ILA-DA (DANN), "ILA-DA (DANN), no contrast"]
    - [ILA-DA (CDAN), "ILA-DA (CDAN), no contrast"]
