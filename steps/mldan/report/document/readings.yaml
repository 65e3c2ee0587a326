# `settings` name fields of ML-DAN's run settings, or of the study. The report shows their values.
readings:
  - point: Eq. 7 negates the entropy, yet the text minimises it.
    reading: We follow the text and minimise the entropy of the target predictions.
    settings: [entropy_weight]
  - point: Eq. 5 gives no value for mu, and no base for its logarithm.
    reading: We use the natural logarithm, and stop the gap from reaching zero.
    settings: [gap_weight, base_margin]
  - point: Eq. 6 averages over t batches, though most batches lack a given pair of classes.
    reading: >-
      Each pair has its own count, so its margin is the mean of its own thresholds. Until a pair
      first turns up, its margin is alpha0.
    settings: [fixed_margin]
  - point: Eq. 11 leaves the metric generator G out of the minimisation.
    reading: We train G, as Algorithm 1 does.
  - point: The paper does not say how the source is searched for violating triplets.
    reading: >-
      We search a bank that holds the latest embedding of each source image, which needs no extra
      forward pass. The l triplets found join the source batch, and random images fill it up.
    settings: [mining, mining_pool, critical_samples]
  - point: Algorithm 1 takes any violating triplet, and adds its images to the source batch.
    reading: >-
      We draw the anchor, and take its farthest positive and nearest negative; with violators=any,
      those are drawn too. The images enter every term, or with mined_images=triplet-term only that.
    settings: [violators, mined_images]
  - point: Eq. 9 sums over the binary classifiers, which then outweigh the classification term.
    reading: >-
      We take the sum, and let it train the features. binary_term=mean divides it by the number of
      classes, and binary_gradient=false stops it at the features.
    settings: [binary_term, binary_gradient]
  - point: The paper does not say which variant of CDAN it compares with.
    reading: Ours has no entropy weights and no randomised map.
  - point: It does not say whether accuracy is overall, or the mean per class.
    reading: We report overall accuracy, with the mean per class beside each average.
  - point: It does not say which triplets enter the loss, or how they are averaged.
    reading: >-
      Each source image of the batch is an anchor, taken with its farthest positive and nearest
      negative under squared distances. The sum is divided by the batch size. With triplets=mined
      the loss is the mean over the l mined triplets alone, and with mined-sum their sum over the
      batch size.
    settings: [triplets, distance, triplet_weight]
  - point: ResNet-50 is said to give 1000-dimensional features.
    reading: >-
      We take its 2048 pooled features, and read 1000 as the width of the two-layer heads.
      With feature_width=1000, a new layer with batch norm and ReLU makes 1000 features for all heads.
    settings: [head_width, feature_width]
  - point: Neither the length of training nor a schedule is given.
    reading: >-
      Every method gets the same number of steps. ML-DAN's recipe holds the learning rate constant
      and fine-tunes the backbone at a tenth of it. Gradient reversal ramps up as in DANN.
    settings: [steps, lr, lr_decay, backbone_lr_share, ramp_steps]
  - point: The paper names no augmentation, and no initialisation for the metric generator.
    reading: >-
      When fine-tuning, ML-DAN trains on centre crops with flips, as the MLA-DA code does, and the
      generator's last layer starts small, so that distances begin near the margin. We chose both
      after seeing, on Office-31, that the baselines' resized crops make the triplet term ruin the
      backbone.
    settings: [augment, metric_scale]
  - point: Batch normalisation at test time is not described.
    reading: >-
      We score in evaluation mode. The authors' code for a related method, MLA-DA, normalises with
      each target batch's own statistics, which could account for a shortfall here. With
      selection=target-batch-norm the statistics are estimated again on the unlabelled target.
    settings: [selection]
  - point: The paper does not say which checkpoint it reports.
    reading: >-
      We report the last step. The step with the best target accuracy needs target labels, so it
      is shown only where it is marked as an oracle.
    settings: [selection]
  - point: Some rows of Table 8 have triplets but not the binary classifiers that measure the gap.
    reading: There, the softmax classifier's two largest probabilities give the gap.
    settings: [binary_weight]
  - point: Table 7 has a row RevGrad, and Tables 9 and 10 have a row DA.
    reading: We take all three to be DANN.
  - point: Table 9 does not say how its anchors were chosen.
    reading: >-
      Both methods get one anchor, picked by a fixed rule from DANN's most confused pair of
      classes. A negative always has another label. We add the mean over every anchor of that class.
      We keep the dataset's labels, though Amazon's ring binders include a calculator and a circuit
      board, which no method should draw close to them.
  - point: The noise of Table 10 has no formula and no unit.
    reading: >-
      Its direction is that of virtual adversarial training, which uses no labels. It is scaled row
      by row as in the MLA-DA code, so In = 3.5 moves a pixel of a 224-pixel image by about 13.5 of
      255. With scaling=image, In is the length of a whole image's noise. Random noise of equal
      size is the control.
    settings: [noise.scaling, noise.images]
  - point: Figure 3 does not define its gain.
    reading: It is each class's accuracy on D→A, minus that of the source-only model.

errata:
  - >-
    Table 10 prints 56.2 and 35.2 as DA's averages at In = 0 and In = 5. The cells of those rows
    average 52.5 and 34.5. The published column here repeats what is printed.
  - >-
    Table 7 is headed ResNet-50, but its figures for Resnet50, RevGrad, DAN and MCD are the ones
    reported elsewhere for ResNet-101.
  - Tables 1 to 3 choose l, zeta and the margin by target accuracy, which takes target labels.
  - >-
    The fixed margins of Table 3 go up to 1, and the dynamic margin starts from 5, so the table
    cannot tell a larger margin from an adjusted one. The extended target adds a fixed margin of 5.
  - >-
    Mining is said to speed up learning, but no experiment measures that. The extended target adds
    learning curves with mining off.
  - Two of the negatives printed in Table 9 have the same label as their anchor.
  - The Office-Home domain written CI is Clipart, which is Cl here.
