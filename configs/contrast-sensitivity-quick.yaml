# yaml-language-server: $schema=experiment.schema.json
# The whole contrast sensitivity function in 100 trials.
# QUEST+ chooses each trial's frequency and contrast together, to learn the most about one curve.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals, and one of them has a faint striped patch.
      Its stripes may be wide or narrow.

      Press {first} if it was in the first, and {second} if it was in the second.
    stimulus: {kind: gabor, sd_deg: 0.7}
    conditions:
      - {name: f0.75, set: {frequency_cpd: 0.75, observer.scale.top: 0.012}}
      - {name: f1.5, set: {frequency_cpd: 1.5, observer.scale.top: 0.007}}
      - {name: f2.5, set: {frequency_cpd: 2.5, observer.scale.top: 0.006}}
      - {name: f4, set: {frequency_cpd: 4, observer.scale.top: 0.0072}}
      - {name: f6, set: {frequency_cpd: 6, observer.scale.top: 0.011}}
      - {name: f9, set: {frequency_cpd: 9, observer.scale.top: 0.023}}
      - {name: f12, set: {frequency_cpd: 12, observer.scale.top: 0.045}}
    curve: contrast-sensitivity
    level_scale: log10
    levels: {from: -2.8, to: -0.1, step: 0.05}
    adaptive: {method: joint, trials: 100}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
