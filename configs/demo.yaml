# yaml-language-server: $schema=experiment.schema.json
# The demo: 60 slant triads, placed adaptively.
blocks:
  - task: mlds
    instructions: |
      You will see three dotted surfaces, each leaning away from you.
      Which pair differs more in slant: left and middle, or middle and right?
      Judge the difference within each pair, not which surface is most slanted.

      Press {first} for the left pair, and {second} for the right pair.
      Escape stops.
    stimulus: {kind: plane}
    levels: [0, 20, 35, 50, 60, 70]
    adaptive: {trials: 60}
    examples: [[0, 10, 70], [0, 60, 70]]
    timing: {gap_ms: 250}

observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
  response_time_ms: 100
