# yaml-language-server: $schema=experiment.schema.json
# Contour integration: how many Gabors must line up along a path, as it bends more?
blocks:
  - task: two-presentation
    instructions: |
      Two fields of patches will appear, one after the other. In one, some patches form a line.

      Press {first} if it was the first, and {second} if it was the second.
    stimulus:
      kind: array
      count: 220
      layout: {kind: scatter, size_deg: 14, min_spacing_deg: 0.6}
      element:
        kind: gabor
        contrast: 0.6
        frequency_cpd: 4
        sd_deg: 0.12
        orientation_deg: {uniform: [0, 180]}
        phase_deg: {uniform: [0, 360]}
      # Both fields have the path's places. Only the orientations tell which has the line.
      signal: {align: tangential, layout: {kind: path, places: 12, turn_deg: 15}}
    vary: signal.count
    levels: {from: 2, to: 12, step: 1}
    conditions:
      - {name: gentle, set: {signal.layout.turn_deg: 10, observer.scale.top: 5}}
      - {name: sharp, set: {signal.layout.turn_deg: 35, observer.scale.top: 8}}
    adaptive: {method: quest, trials: 80}
    practice: {trials: 10}
    feedback: true
    timing: {gap_ms: 500, fixation_ms: 300, stimulus_ms: 1000}

# Answers with --simulate. Its d′ is 1 with `top` patches in line, which each condition sets.
observer:
  scale: {kind: power, exponent: 3}
  lapse: 0.01
