# yaml-language-server: $schema=experiment.schema.json
# Vernier acuity: is the upper of two bars left or right of the lower, at two separations?
# Offsets are fractions of a pixel, which is 0.025° on the example monitor.
blocks:
  - task: classify
    instructions: |
      Two short lines will appear, one above the other.

      Press {less} if the upper one is further left, and {more} if it is further right.
    stimulus:
      kind: shape
      shape: bar
      size_deg: 0.5
      stroke_deg: 0.05
      contrast: 0.9
      # The pair moves from trial to trial, so that neither bar alone gives the answer.
      position_deg: [{uniform: [-0.2, 0.2]}, -0.3]
    with:
      upper:
        stimulus: {kind: shape, shape: bar, size_deg: 0.5, stroke_deg: 0.05, contrast: 0.9}
        follow_target: true
    vary: upper.position_deg.x
    levels: [-0.024, -0.012, -0.006, -0.002, 0.002, 0.006, 0.012, 0.024]
    boundary: 0
    conditions:
      - {name: close, set: {upper.position_deg.y: 0.55, observer.sensory_sd: 0.004}}
      - {name: apart, set: {upper.position_deg.y: 1, observer.sensory_sd: 0.01}}
    condition_order: blocked
    repeats: 25
    feedback: true
    keys: {less: left, more: right}
    timing: {gap_ms: 800, stimulus_ms: 300}

# Answers with --simulate. It sees the offset with an error of `sensory_sd` degrees.
observer:
  scale: {kind: power, exponent: 1}
  lapse: 0.01
