# yaml-language-server: $schema=experiment.schema.json
# Crowding: how far must two rings be from a peripheral Landolt C, at two eccentricities?
blocks:
  - task: choice
    instructions: |
      Keep looking at the cross. A ring with a gap will appear on its right, between two others.

      Press the arrow that points to the side of the gap.
    stimulus: {kind: shape, shape: landolt-c, size_deg: 0.4, contrast: 0.8}
    alternatives:
      - {name: right, set: {orientation_deg: 0}}
      - {name: down, set: {orientation_deg: 90}}
      - {name: left, set: {orientation_deg: 180}}
      - {name: up, set: {orientation_deg: 270}}
    keys: {right: right, down: down, left: left, up: up}
    with:
      inner: &flanker
        stimulus: {kind: shape, shape: ring, size_deg: 0.4, contrast: 0.8}
        follow_target: true
      outer: *flanker
    # The level moves the outer ring to the right of the C, and the inner one as far to its left.
    vary: {outer.position_deg.x: 1, inner.position_deg.x: -1}
    levels: {from: 0.45, to: 2.4, step: 0.05}
    conditions:
      - {name: at 3 deg, set: {position_deg.x: 3, observer.scale.top: 0.8}}
      - {name: at 6 deg, set: {position_deg.x: 6, observer.scale.top: 1.6}}
    condition_order: blocked
    adaptive: {method: quest, trials: 80}
    practice: {trials: 12}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 150, keep_fixation: true}

# Answers with --simulate. Its d′ is 1 at the spacing `top`, which the conditions make grow in
# proportion to the eccentricity.
observer:
  scale: {kind: power, exponent: 3}
  lapse: 0.01
