observer: {scale: {kind: indecision, alpha: -2.05, beta: 0.08}, sensory_sd: 2, delta1: -0.5, delta2: 0.8}
blocks:
  - task: two-presentation
    answers: same-different
    layout: side-by-side
    spacing_deg: 6
    stimulus: {kind: gabor}
    standard_stimulus: {orientation_deg: 90}
    standards: [{standard: 0.3, levels: [0.1, 0.3, 0.5]}]
    repeats: 8
