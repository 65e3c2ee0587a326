# Change any of these here, or for one call with `--config key=value`. See docs/settings.md.

preset: demo                # demo, frozen, short or paper
# datasets: [office31]      # train on these only; other cells show as missing
# seeds: [0, 1, 2]
# set: {steps: 2000}        # settings for every run
# noise_levels: [0, 3.5, 5]
# weights: {resnet50: weights/model.safetensors}

# data_dir: data
# cache_dir: cache
# results_dir: results      # an empty folder repeats every run
# report_dir: report

# benchmarks:               # a table of all tasks between your own domains
#   plants:
#     domains: {Lab: images/lab, Field: images/field}
