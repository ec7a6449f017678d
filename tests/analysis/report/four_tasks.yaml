# One observer in four tasks: slant by triads and 2-IFC, contrast by ternary answers and yes/no.
blocks:
  - task: mlds
    stimulus: {kind: plane}
    levels: {from: 0, to: 70, step: 10}
    repeats: 15
  - task: two-presentation
    answers: 2afc
    stimulus: {kind: plane}
    standards:
      - {standard: 40, levels: [24, 30, 35, 38, 42, 45, 49, 53]}
    repeats: 100
    timing: {stimulus_ms: 200}
  - task: two-presentation
    answers: ternary
    stimulus: &gabor {kind: gabor, frequency_cpd: 2, sd_deg: 0.5}
    level_scale: log10
    levels: {from: -2.45, to: -1.55, step: 0.1}
    repeats: 60
    practice: {trials: 10}
    timing: {stimulus_ms: 200}
    observer: &contrast_observer
      scale: {kind: indecision, alpha: -2.05, beta: 0.08}
      delta1: -2
      delta2: 2.5
  - task: yes-no
    stimulus: *gabor
    level_scale: log10
    levels: [-2.0]
    repeats: 400
    timing: {stimulus_ms: 200}
    observer: *contrast_observer

observer:
  scale: {kind: power, exponent: 2, top: 70}
  sensory_sd: 0.07
