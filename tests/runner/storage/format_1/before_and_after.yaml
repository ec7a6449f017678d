observer: {scale: {kind: power, exponent: 1, top: 0.1}, delta1: -0.5, delta2: 0.8}
blocks:
  - &block
    task: two-presentation
    stimulus: {kind: gabor}
    levels: [0.05, 0.1, 0.2]
    repeats: 2
    timing: {stimulus_ms: 200}
  - {<<: *block, adaptation_s: 60, repeats: 6}
  - {<<: *block, stimulus: {kind: gabor, frequency_cpd: 4}}
