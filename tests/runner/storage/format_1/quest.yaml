observer: {scale: {kind: power, exponent: 1, top: 0.1}, delta1: -0.5, delta2: 0.8}
blocks:
  - task: two-presentation
    stimulus: {kind: gabor, pedestal: 0.1}
    conditions: {flankers: [null, {contrast: 0.4, distance_deg: 1.5}]}
    levels: {from: 0.04, to: 0.32, step: 0.04}
    adaptive: {method: quest, trials: 12}
    timing: {stimulus_ms: 200, envelope: gaussian, sd_ms: 40}
