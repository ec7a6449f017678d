# yaml-language-server: $schema=experiment.schema.json
# The demo: each of the 56 slant triads once.
blocks:
  - task: mlds
    instructions: |
      You will see three dotted surfaces, each leaning away from you.
      Which pair differs more in slant: left and middle, or middle and right?
      Judge the difference within each pair, not which surface is most slanted.

      Press {first} for the left pair, and {second} for the right pair.
      Escape stops.
    stimulus: {kind: plane}
    levels: {from: 0, to: 70, step: 10}
    repeats: 1
    examples: [[0, 10, 70], [0, 60, 70]]
    timing: {gap_ms: 250}

observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
  response_time_ms: 100
