# yaml-language-server: $schema=experiment.schema.json
# Slant discrimination in two intervals. The joint model chooses each trial's standard and test.
# `psybooth follow-up --trials 400` writes this config so that it starts from an observer's scale.
instructions: Rest your head on the chin rest. You can rest after each block.
sitting_limit_min: 60

blocks:
  - task: two-presentation
    answers: 2afc
    instructions: |
      Look at the cross. Two dotted surfaces will appear, one after the other.
      Which one leans away from you more?

      Press {first} for the first, and {second} for the second. If you cannot tell, guess.
    stimulus:
      kind: plane
      aperture_deg: 8.3
      dot_deg: 0.5
      dot_cd_m2: 0.5
      plane_cd_m2: 50
      samples: 15
      # The paper does not state these three.
      surround_cd_m2: 10
      coverage: 0.35
      spacing: 1.083
    standards:
      - {standard: 26, levels: {from: 0, to: 52, step: 1}}
      - {standard: 37, levels: {from: 11, to: 63, step: 1}}
      - {standard: 53, levels: {from: 33, to: 73, step: 1}}
      - {standard: 64, levels: {from: 48, to: 78, step: 1}}
    adaptive: {method: joint, trials: 400}
    break_every: 80
    timing: {gap_ms: 300, fixation_ms: 1000, stimulus_ms: 200, ramp_ms: 50, between_ms: 500}
    mark_intervals: false # no interval is blank here
    feedback: false
    keys: {first: left, second: right}

# Answers with --simulate, and in `psybooth simulate`: the observer of the paper's simulations.
observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
