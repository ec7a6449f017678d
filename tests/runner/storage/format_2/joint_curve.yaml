observer: {scale: {kind: power, exponent: 2, top: 0.02}}
blocks:
  - task: two-presentation
    stimulus: {kind: gabor}
    conditions: {timing.stimulus_ms: [50, 100, 200]}
    curve: power-law
    level_scale: log10
    levels: {from: -2.5, to: -0.5, step: 0.25}
    adaptive: {method: joint, trials: 24}
    timing: {stimulus_ms: 100}
