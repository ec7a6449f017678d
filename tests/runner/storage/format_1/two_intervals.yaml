observer: {scale: {kind: power, exponent: 1, top: 0.1}, delta1: -0.5, delta2: 0.8}
blocks:
  - task: two-presentation
    stimulus: {kind: gabor, frequency_cpd: 1}
    conditions: {orientation_deg: [0, 90]}
    level_scale: log10
    levels: [-1.5, -1, -0.5]
    repeats: 4
    practice: {trials: 4}
    break_every: 12
    feedback: true
    adaptation_s: 1
    timing: {gap_ms: 50, fixation_ms: 50, stimulus_ms: 100, envelope: cosine, ramp_ms: 33, between_ms: 50, feedback_ms: 50}
