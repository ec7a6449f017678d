observer: {scale: {kind: power, exponent: 2, top: 0.02}, confidence_sd: 0.5}
blocks:
  - name: detect
    task: two-presentation
    stimulus: {kind: gabor}
    levels: [0.005, 0.01, 0.015, 0.02, 0.03, 0.05]
    repeats: 20
    timing: {stimulus_ms: 100}
  - name: tilt
    task: classify
    answers: ternary
    stimulus: {kind: gabor, contrast: {measured: detect.threshold, times: 3, within: [0.01, 0.5]}}
    vary: orientation_deg
    levels: [-6, -2, 2, 6]
    repeats: 3
    with:
      probe: {stimulus: {kind: shape, shape: bar, contrast: 0.5, size_deg: 3}, during: answer}
    then:
      - {name: confidence, scale: 4}
      - {name: seen, adjust: {path: probe.orientation_deg, range: [-90, 90], step: 1}, correct: orientation_deg}
    timing: {stimulus_ms: 100}
    observer: {sensory_sd: 3}
