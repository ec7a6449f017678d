observer: {scale: {kind: power, top: 70}, sensory_sd: 0.1}
blocks:
  - task: mlds
    design: quadruples
    stimulus: {kind: plane, aperture_deg: 5}
    conditions: {dot_deg: [0.3, 0.5]}
    condition_order: blocked
    levels: [0, 20, 40, 60, 70]
    repeats: 3
    timing: {stimulus_ms: 400, deadline_ms: 800}
