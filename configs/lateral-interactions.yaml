# yaml-language-server: $schema=experiment.schema.json
# Lateral interactions: detection of a Gabor between two collinear flankers, at three distances.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals. One has a faint striped patch at the centre.

      Press {first} if it was in the first, and {second} if it was in the second.
    stimulus:
      kind: gabor
      frequency_cpd: 4 # one wavelength is 0.25°
      sd_deg: 0.18
      flankers: {contrast: 0.4, distance_deg: 1.5}
    conditions:
      - {name: alone, set: {flankers.contrast: 0, observer.scale.top: 0.02}}
      - {name: overlapping, set: {flankers.distance_deg: 0.25, observer.scale.top: 0.045}}
      - {name: near, set: {flankers.distance_deg: 0.75, observer.scale.top: 0.011}}
      - {name: far, set: {flankers.distance_deg: 1.5, observer.scale.top: 0.016}}
    condition_order: blocked
    level_scale: log10
    levels: {from: -2.4, to: -0.7, step: 0.05}
    adaptive: {method: quest, trials: 80}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 100}
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
