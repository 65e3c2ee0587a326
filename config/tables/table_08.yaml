targets: [all_tables, table_8]
caption: Accuracy (%) on Office-31 with each combination of ML-DAN's losses. Em is classification, Eb the binary classifiers, EG triplets, Ee target entropy and ED the adversary.
row_header: Loss
published: ML-DAN/8
average: true
columns:
  - {dataset: office31}
rows:
  - label: Em
    latex: $E_m^s$
    method: ml-dan
    set: {binary_weight: 0, triplet_weight: 0, entropy_weight: 0, domain_weight: 0}
  - label: Em - ED
    latex: $E_m^s - E_D$
    method: ml-dan
    set: {binary_weight: 0, triplet_weight: 0, entropy_weight: 0}
  - label: Em + zeta EG
    latex: $E_m^s + \zeta E_G$
    method: ml-dan
    set: {binary_weight: 0, entropy_weight: 0, domain_weight: 0}
  - label: Em + zeta EG - ED
    latex: $E_m^s + \zeta E_G - E_D$
    method: ml-dan
    set: {binary_weight: 0, entropy_weight: 0}
  - label: Em + eta Ee - ED
    latex: $E_m^s + \eta E_e - E_D$
    method: ml-dan
    set: {binary_weight: 0, triplet_weight: 0}
  - label: Em + zeta EG + eta Ee - ED
    latex: $E_m^s + \zeta E_G + \eta E_e - E_D$
    method: ml-dan
    set: {binary_weight: 0}
  - label: Em + Eb + zeta EG + eta Ee - ED
    latex: $E_m^s + E_b^s + \zeta E_G + \eta E_e - E_D$
    method: ml-dan
