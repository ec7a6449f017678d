observer: {pse: 2, sensory_sd: 8}
blocks:
  - task: adjust
    stimulus: {kind: gabor, colour: {cones: [1, -1, 0]}}
    adjust: {path: contrast, range: [0.001, 0.04], scale: log10, step: 0.05}
    keys: mouse
    repeats: 6
    observer: {pse: 0.01, sensory_sd: 0.002}
  - task: adjust
    stimulus: {kind: gabor, contrast: 0.25, position_deg: [6, 0], eye: left}
    vary: orientation_deg
    levels: [0, 60, 120]
    repeats: 4
    with:
      probe: {stimulus: {kind: shape, shape: bar, contrast: 0.5, size_deg: 3}, during: answer}
    adjust: {path: probe.orientation_deg, range: [0, 180], step: 1}
    timing: {stimulus_ms: 500}
