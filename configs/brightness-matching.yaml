# yaml-language-server: $schema=experiment.schema.json
# Simultaneous contrast: what luminance matches a patch that lies on a dark or a light surround?
blocks:
  - task: adjust
    instructions: |
      Make the small square on the right as bright as the one on the left.

      Press {less} and {more} to change it, and {done} when they look equal.
    stimulus: {kind: shape, shape: square, size_deg: 2, position_deg: [-5, 0], background_cd_m2: 20}
    vary: luminance_cd_m2
    levels: [30, 40, 50]
    repeats: 6
    with:
      surround:
        follow_target: true
        stimulus: {kind: shape, shape: square, size_deg: 7, luminance_cd_m2: 5}
      frame:
        stimulus: {kind: shape, shape: square, size_deg: 7, luminance_cd_m2: 35, position_deg: [5, 0]}
      probe: # it lies on the frame, because it is written after it
        stimulus: {kind: shape, shape: square, size_deg: 2, position_deg: [5, 0]}
    adjust: {path: probe.luminance_cd_m2, range: [5, 90], step: 0.25}
    conditions:
      - {name: dark surround, set: {surround.luminance_cd_m2: 5, observer.pse: 9}}
      - {name: light surround, set: {surround.luminance_cd_m2: 80, observer.pse: -7}}
    adaptation_s: 30
    timing: {gap_ms: 1000}

# Answers with --simulate. Each condition sets its error in luminance, `pse`.
observer:
  sensory_sd: 3
  response_time_ms: 5000
