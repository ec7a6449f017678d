# yaml-language-server: $schema=experiment.schema.json
# 4AFC in the periphery: which way does an E point, with and without a cue to its place?
blocks:
  - task: choice
    instructions: |
      Keep looking at the cross. A ring will flash, and then an E will appear in one of four places.

      Press the arrow that points the same way as the E's three arms.
    stimulus:
      kind: shape
      shape: tumbling-e
      contrast: 0.8
      position_deg: {one_of: [[4, 4], [-4, 4], [-4, -4], [4, -4]]}
    alternatives:
      - {name: right, set: {orientation_deg: 0}}
      - {name: down, set: {orientation_deg: 90}}
      - {name: left, set: {orientation_deg: 180}}
      - {name: up, set: {orientation_deg: 270}}
    keys: {right: right, down: down, left: left, up: up}
    before:
      cue:
        stimulus: {kind: shape, shape: ring, size_deg: 2.5, stroke_deg: 0.1, contrast: 0.8}
        duration_ms: 50
        blank_ms: 50
    conditions:
      - {name: cued, set: {cue.follow_target: true, observer.scale.top: 0.28}}
      - {name: neutral, set: {cue.follow_target: false, observer.scale.top: 0.4}}
    vary: size_deg
    level_scale: log10
    levels: {from: -0.85, to: 0.05, step: 0.025}
    adaptive: {method: quest, trials: 80}
    practice: {trials: 12}
    feedback: true
    # The cue and the E are over in 200 ms, before the eyes can move.
    timing: {gap_ms: 500, fixation_ms: 500, stimulus_ms: 100, keep_fixation: true}

# Answers with --simulate. Its d′ is 1 at a size of `top` degrees, which each condition sets.
observer:
  scale: {kind: power, exponent: 3}
  lapse: 0.01
