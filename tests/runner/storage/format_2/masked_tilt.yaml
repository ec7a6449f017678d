observer: {sensory_sd: 2}
blocks:
  - task: classify
    stimulus: {kind: gabor, contrast: 0.3, phase_deg: {uniform: [0, 360]}}
    vary: orientation_deg
    levels: [-4, -1, 1, 4]
    repeats: 3
    before:
      adaptor: {stimulus: {kind: gabor, contrast: 0.5}, duration_ms: 500}
    conditions: {adaptor.orientation_deg: [-15, 15]}
    timing: {stimulus_ms: 200}
