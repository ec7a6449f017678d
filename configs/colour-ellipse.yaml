# yaml-language-server: $schema=experiment.schema.json
# Detection thresholds in eight directions of the isoluminant plane, and the ellipse through them.
# It needs a profile from `psybooth calibrate --colour`. Contrasts are pooled cone contrasts.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals, and one of them has a faint coloured spot.

      Press {first} if it was in the first, and {second} if it was in the second.
    stimulus: {kind: gabor, frequency_cpd: 0, sd_deg: 0.75}
    # Thresholds are several times higher for S (90°) than for L − M (0°). So directions near the
    # S axis spread evenly around the ellipse, and diagonals would not.
    conditions:
      - {name: red, set: {colour.azimuth_deg: 0, observer.scale.top: 0.003}}
      - {name: magenta, set: {colour.azimuth_deg: 80, observer.scale.top: 0.0126}}
      - {name: violet, set: {colour.azimuth_deg: 90, observer.scale.top: 0.018}}
      - {name: blue, set: {colour.azimuth_deg: 100, observer.scale.top: 0.0126}}
      - {name: cyan, set: {colour.azimuth_deg: 180, observer.scale.top: 0.003}}
      - {name: green, set: {colour.azimuth_deg: 260, observer.scale.top: 0.0126}}
      - {name: lime, set: {colour.azimuth_deg: 270, observer.scale.top: 0.018}}
      - {name: yellow, set: {colour.azimuth_deg: 280, observer.scale.top: 0.0126}}
    curve: ellipse
    level_scale: log10
    levels: {from: -3.1, to: -1.05, step: 0.05}
    adaptive: {method: quest, trials: 50}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 400, envelope: cosine, ramp_ms: 150}
    break_every: 100
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`, on an ellipse of 0.018 by 0.003.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
