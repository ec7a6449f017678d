observer: {scale: {kind: power, exponent: 1, top: 0.1}, delta1: -0.5, delta2: 0.8}
blocks:
  - task: two-presentation
    answers: ternary
    stimulus: {kind: gabor}
    standards: [{standard: 0.3, levels: [0.1, 0.25, 0.35, 0.5]}]
    adaptive: {method: staircase, trials: 8, step_up: 0.04, down: 2}
    timing: {stimulus_ms: 200, deadline_ms: 800}
