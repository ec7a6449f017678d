# yaml-language-server: $schema=experiment.schema.json
# Orientation reproduced from memory, after a short delay and a long one.
blocks:
  - task: adjust
    instructions: |
      Keep looking at the cross. Remember the tilt of the stripes on the right.
      Then turn the bar until it has the same tilt.

      Press or hold {less} and {more} to turn it. Press {done} when you are done.
    stimulus: {kind: gabor, contrast: 0.25, position_deg: [6, 0], phase_deg: {uniform: [0, 360]}}
    vary: orientation_deg
    levels: {from: 0, to: 160, step: 20}
    after:
      mask:
        stimulus: {kind: noise, pattern: band-pass, window: gaussian, contrast: 0.15, position_deg: [6, 0]}
        duration_ms: 200
    with:
      probe: {stimulus: {kind: shape, shape: bar, contrast: 0.5, size_deg: 3, stroke_deg: 0.15}, during: answer}
    adjust: {path: probe.orientation_deg, range: [0, 180], step: 1}
    conditions:
      - {name: short, set: {mask.blank_ms: 300, observer.sensory_sd: 7, observer.lapse: 0.02}}
      - {name: long, set: {mask.blank_ms: 3000, observer.sensory_sd: 13, observer.lapse: 0.1}}
    repeats: 10
    practice: {trials: 6}
    break_every: 45
    timing: {fixation_ms: 500, stimulus_ms: 500, keep_fixation: true}

# Answers with --simulate. Each condition sets the SD of its errors, and how often it guesses.
observer: {response_time_ms: 2500}
