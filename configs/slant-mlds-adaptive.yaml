# yaml-language-server: $schema=experiment.schema.json
# Slant scaling with 420 triads, placed adaptively: half the trials of slant-mlds.
instructions: |
  Rest your head on the chin rest.
  There is no time limit, and you can rest after each block.

blocks:
  - task: mlds
    design: triads # or quadruples, with examples of four levels
    instructions: |
      You will see three dotted surfaces, each leaning away from you.
      Which pair differs more in slant: left and middle, or middle and right?
      Judge the difference within each pair, not which surface is most slanted.

      Press {first} for the left pair, and {second} for the right pair.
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
    levels: {from: 0, to: 70, step: 10} # slant in degrees; 8 levels make 56 triads
    adaptive: {trials: 420} # all 56 triads once, then the most informative
    break_every: 60
    examples: [[0, 10, 70], [0, 60, 70], [70, 10, 0], [70, 60, 0]]
    timing: {gap_ms: 1000} # with no stimulus_ms, a triad stays until the answer
    keys: {first: left, second: right}

# Answers with --simulate, and in `psybooth simulate`: the observer of the paper's simulations.
observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
  response_time_ms: 2000
