# yaml-language-server: $schema=experiment.schema.json
# The contrast sensitivity function: detection of Gabors at five spatial frequencies.
# Each condition yokes the patch's size to its frequency, so all have the same number of cycles.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals, and one of them has a faint striped patch.

      Press {first} if it was in the first, and {second} if it was in the second.
    stimulus: {kind: gabor}
    conditions:
      - {name: frequency 0.75, set: {frequency_cpd: 0.75, sd_deg: 1.6, observer.scale.top: 0.008}}
      - {name: frequency 1.5, set: {frequency_cpd: 1.5, sd_deg: 0.8, observer.scale.top: 0.005}}
      - {name: frequency 3, set: {frequency_cpd: 3, sd_deg: 0.4, observer.scale.top: 0.006}}
      - {name: frequency 6, set: {frequency_cpd: 6, sd_deg: 0.2, observer.scale.top: 0.015}}
      - {name: frequency 12, set: {frequency_cpd: 12, sd_deg: 0.1, observer.scale.top: 0.07}}
    curve: contrast-sensitivity
    condition_order: blocked
    level_scale: log10
    levels: {from: -2.8, to: -0.4, step: 0.05}
    adaptive: {method: quest, trials: 70}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
