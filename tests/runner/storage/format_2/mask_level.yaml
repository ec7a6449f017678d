observer: {scale: {kind: table, points: {0: 3, 0.5: 0}}}
blocks:
  - task: choice
    stimulus: {kind: shape, shape: letter, size_deg: 1, contrast: 0.3}
    alternatives:
      - {name: H, set: {letter: H}}
      - {name: K, set: {letter: K}}
      - {name: N, set: {letter: N}}
    keys: {H: h, K: k, N: n}
    after:
      mask: {stimulus: {kind: noise, pattern: binary, size_deg: 2, check_deg: 0.15}, duration_ms: 200}
    vary: mask.contrast
    levels: [0.05, 0.1, 0.2, 0.4]
    adaptive: {method: staircase, trials: 24, step_up: 0.1, easier: lower}
    timing: {stimulus_ms: 50}
