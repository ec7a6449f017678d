# yaml-language-server: $schema=experiment.schema.json
# The dipper function: the least increment of contrast that is seen on each of five pedestals.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals. The striped patch is stronger in one.

      Press {first} if it was stronger in the first, and {second} if it was in the second.
    stimulus: {kind: gabor, frequency_cpd: 2, sd_deg: 0.5}
    conditions:
      pedestal: [0, 0.005, 0.01, 0.05, 0.25]
    curve: dipper
    condition_order: blocked
    level_scale: log10
    levels: {from: -3.2, to: -0.6, step: 0.05}
    adaptive: {method: quest, trials: 80}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30

# Answers with --simulate. Its response accelerates and then saturates, which makes the dip.
observer:
  scale: {kind: indecision, alpha: -2.05, beta: 0.08}
  lapse: 0.01
