observer: {scale: {kind: power, exponent: 1, top: 0.1}, delta1: -0.5, delta2: 0.8}
blocks:
  - &block
    task: yes-no
    name: quest
    stimulus: {kind: gabor}
    levels: [0.05, 0.1, 0.2, 0.3]
    adaptive: {method: quest, trials: 6}
    timing: {stimulus_ms: 200}
  - {<<: *block, name: staircase, adaptive: {method: staircase, trials: 10, step_up: 0.05}}
