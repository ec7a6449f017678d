# yaml-language-server: $schema=experiment.schema.json
# Crowding: the contrast needed to find the gap of a peripheral Landolt C between two rings.
blocks:
  - task: choice
    instructions: |
      Keep looking at the cross. A ring with a gap will appear on its right, at times between others.

      Press the arrow that points to the side of the gap.
    stimulus: {kind: shape, shape: landolt-c, size_deg: 0.75, position_deg: [5, 0]}
    alternatives:
      - {name: right, set: {orientation_deg: 0}}
      - {name: down, set: {orientation_deg: 90}}
      - {name: left, set: {orientation_deg: 180}}
      - {name: up, set: {orientation_deg: 270}}
    keys: {right: right, down: down, left: left, up: up}
    with:
      inner: &flanker
        stimulus: {kind: shape, shape: ring, size_deg: 0.75, contrast: 0.5}
        follow_target: true
      outer: *flanker
    conditions:
      - name: near
        set: {inner.position_deg.x: -1, outer.position_deg.x: 1, observer.scale.top: 0.2}
      - name: far
        set: {inner.position_deg.x: -2, outer.position_deg.x: 2, observer.scale.top: 0.08}
      - name: alone
        set: {inner.contrast: 0, outer.contrast: 0, observer.scale.top: 0.05}
    level_scale: log10
    levels: {from: -1.8, to: -0.05, step: 0.05}
    adaptive: {method: quest, trials: 60}
    practice: {trials: 12}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 150, keep_fixation: true}

# Answers with --simulate. Its d′ is 1 at the contrast `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
