# yaml-language-server: $schema=experiment.schema.json
# Both experiments of Aguilar, Wichmann & Maertens (2017) in 850 adaptive trials, in place of 3,400.
# The report compares the thresholds from scaling with those from discrimination.
instructions: Rest your head on the chin rest. You can rest after each block.
sitting_limit_min: 60

blocks:
  - task: mlds
    instructions: |
      You will see three dotted surfaces, each leaning away from you.
      Which pair differs more in slant: left and middle, or middle and right?
      Judge the difference within each pair, not which surface is most slanted.
      Most trials will be hard. There is no time limit.

      Press {first} for the left pair, and {second} for the right pair.
    stimulus: &plane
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
    levels: {from: 0, to: 70, step: 10}
    adaptive: {trials: 350} # all 56 triads once, then the most informative
    break_every: 70
    examples: [[0, 10, 70], [0, 60, 70], [70, 10, 0], [70, 60, 0]]
    timing: {gap_ms: 1000}

  - task: two-presentation
    answers: 2afc
    instructions: |
      Look at the cross. Two dotted surfaces will appear, one after the other.
      Which one leans away from you more?

      Press {first} for the first, and {second} for the second. If you cannot tell, guess.
    stimulus: *plane
    standards:
      - {standard: 26, levels: {from: 0, to: 52, step: 1}}
      - {standard: 37, levels: {from: 11, to: 63, step: 1}}
      - {standard: 53, levels: {from: 33, to: 73, step: 1}}
      - {standard: 64, levels: {from: 48, to: 78, step: 1}}
    adaptive: {method: joint, trials: 500}
    break_every: 50
    timing: {gap_ms: 300, fixation_ms: 1000, stimulus_ms: 200, ramp_ms: 50, between_ms: 500}
    mark_intervals: false # no interval is blank here

# Answers with --simulate, and in `psybooth simulate`: the observer of the paper's simulations.
observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
  response_time_ms: 1200
