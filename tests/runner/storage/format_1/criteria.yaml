observer: {scale: {kind: power, exponent: 1, top: 0.1}, delta1: -0.5, delta2: 0.8}
blocks:
  - task: yes-no
    stimulus: {kind: gabor, position_deg: [2, 0]}
    levels: [0.1]
    repeats: 4
    criteria:
      - {name: lax, instructions: Say yes if in doubt., payoffs: {hit: 2}}
      - {name: rare, signal_probability: 0.25}
    practice: {trials: 2}
    timing: {stimulus_ms: 200}
