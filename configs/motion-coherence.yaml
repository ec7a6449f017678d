# yaml-language-server: $schema=experiment.schema.json
# Motion coherence: do random dots drift left or right, at two speeds?
blocks:
  - task: choice
    instructions: |
      Look at the cross. Moving dots will appear. Some of them move together.

      Press {left} if those move to the left, and {right} if they move to the right.
    stimulus:
      kind: dots
      aperture_deg: 7
      density_per_deg2: 3
      dot_deg: 0.12
      lifetime_ms: 100 # so that no one dot can be followed
    alternatives:
      - {name: left, set: {direction_deg: 180}}
      - {name: right, set: {direction_deg: 0}}
    keys: {left: left, right: right}
    levels: [0.02, 0.04, 0.08, 0.16, 0.32, 0.64]
    conditions:
      - {name: slow, set: {speed_deg_per_s: 1.5, observer.scale.top: 0.16}}
      - {name: fast, set: {speed_deg_per_s: 6, observer.scale.top: 0.07}}
    repeats: 40
    practice: {trials: 12}
    feedback: true
    break_every: 120
    timing: {gap_ms: 500, fixation_ms: 500, stimulus_ms: 400}

# Answers with --simulate. Its d′ is 1 at the coherence `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 1}
  lapse: 0.01
