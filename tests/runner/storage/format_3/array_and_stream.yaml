observer: {scale: {kind: power, top: 0.3}}
blocks:
  - task: yes-no
    stimulus:
      kind: array
      count: 20
      layout: {kind: scatter, size_deg: 8, min_spacing_deg: 0.6}
      element: {kind: shape, shape: bar, size_deg: 0.4, contrast: 0.8, orientation_deg: {uniform: [0, 180]}}
      signal: {align: tangential}
    vary: signal.share
    levels: [0.5]
    repeats: 4
    keys: {yes: j, no: none}
    timing: {answer_ends_stimulus: true, deadline_ms: 3000}
  - task: yes-no
    stimulus: {kind: gabor, position_deg: [5, 0]}
    levels: [0.4]
    repeats: 6
    with:
      letters:
        stimulus: {kind: shape, shape: letter, contrast: 0.5, letter: {one_of: [C, D, H, K, N], distinct: true}}
        onset_ms: -200
        duration_ms: 50
        repeat: 4
        every_ms: 100
    timing: {fixation_ms: 500, stimulus_ms: 100}
