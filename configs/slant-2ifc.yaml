# yaml-language-server: $schema=experiment.schema.json
# Slant discrimination in two intervals: Experiment 2 of Aguilar, Wichmann & Maertens (2017).
# A session has 640 trials, and four make the paper's 2,560. You may change the comparisons between
# sessions; `psybooth analyse` on the observer's folder pools them.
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
    # The paper set these for each observer, as `psybooth follow-up` does from an MLDS session.
    # Here they lie near d′ = ±0.5, 1, 2 and 3 for the model observer, as far as 0° allows.
    standards:
      - {standard: 26, levels: [0, 10, 18, 22.5, 29, 32, 37, 41.5]}
      - {standard: 37, levels: [18.5, 26, 32, 34.5, 39, 41.5, 45.5, 49]}
      - {standard: 53, levels: [42, 46, 49.5, 51.5, 54.5, 56, 59, 62]}
      - {standard: 64, levels: [55.5, 58.5, 61.5, 62.5, 65.5, 66.5, 69, 71.5]}
    repeats: 20
    break_every: 64
    timing: {gap_ms: 300, fixation_ms: 1000, stimulus_ms: 200, ramp_ms: 50, between_ms: 500}
    mark_intervals: false # no interval is blank here
    feedback: false
    keys: {first: left, second: right}

# Answers with --simulate, and in `psybooth simulate`: the observer of the paper's simulations.
observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
