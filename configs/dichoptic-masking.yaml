# yaml-language-server: $schema=experiment.schema.json
# Dichoptic masking: a grating in one eye, with a mask in the same eye or in the other.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals. Which has the stronger stripes?

      Press {first} for the first, and {second} for the second.
    stimulus: {kind: gabor, frequency_cpd: 1, sd_deg: 0.7, eye: right}
    with:
      mask:
        stimulus: {kind: gabor, frequency_cpd: 1, sd_deg: 0.7, contrast: 0.1, eye: right}
    conditions:
      - {name: no mask, set: {mask.contrast: 0, observer.scale.top: 0.012}}
      - {name: same eye, set: {observer.scale.top: 0.025}}
      - {name: other eye, set: {mask.eye: left, observer.scale.top: 0.09}}
    condition_order: blocked
    level_scale: log10
    levels: {from: -2.4, to: -0.4, step: 0.05}
    adaptive: {method: quest, trials: 80}
    practice: {trials: 12}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200}
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
