# yaml-language-server: $schema=experiment.schema.json
# Conjoint measurement: does the size of the dots change how slanted a surface looks?
instructions: |
  Rest your head on the chin rest.
  There is no time limit, and you can rest after each block.

blocks:
  - task: mlcm
    attribute: slant
    instructions: |
      You will see two dotted surfaces, each leaning away from you.
      Which one leans more? Ignore the size of the dots.

      Press {first} for the left one, and {second} for the right one.
    stimulus:
      kind: plane
      aperture_deg: 8.3
      dot_cd_m2: 0.5
      plane_cd_m2: 50
      surround_cd_m2: 10
      samples: 15
    dimensions: # 5 × 3 levels make 15 stimuli, and 105 pairs
      slant_deg: {from: 35, to: 55, step: 5}
      dot_deg: [0.3, 0.5, 0.7]
    repeats: 4
    break_every: 70
    timing: {gap_ms: 1000} # with no stimulus_ms, a pair stays until the answer
    keys: {first: left, second: right}

# Answers with --simulate, and in `psybooth simulate`. Larger dots look a little less slanted to it.
observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
  contributions: {dot_deg: -0.07}
  response_time_ms: 1200
