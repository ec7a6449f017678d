observer: {sensory_sd: 0.05}
blocks:
  - task: choice
    stimulus: {kind: gabor}
    intervals: 3
    standard: 0.2
    levels: [0.25, 0.35]
    repeats: 3
    timing: {stimulus_ms: 100}
  - task: classify
    stimulus: {kind: gabor}
    trials: listed.csv
    repeats: 3
    timing: {stimulus_ms: 100}
    observer: {sensory_sd: 0.05, pse: 0.2}
