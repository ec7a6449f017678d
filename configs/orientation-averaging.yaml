# yaml-language-server: $schema=experiment.schema.json
# Orientation averaging: how well is the mean tilt of many patches judged, as their tilts spread?
blocks:
  - task: classify
    instructions: |
      A cloud of striped patches will appear.

      Press {less} if they lean anticlockwise on average, and {more} if they lean clockwise.
    stimulus:
      kind: array
      count: 32
      layout: {kind: scatter, size_deg: 9, min_spacing_deg: 0.9, hole_deg: 2.5}
      element:
        kind: gabor
        contrast: 0.5
        frequency_cpd: 3
        sd_deg: 0.18
        phase_deg: {uniform: [0, 360]}
    vary: element.orientation_deg
    levels: {from: -16, to: 16, step: 0.5}
    boundary: 0
    conditions:
      - {name: SD 2, set: {jitter_sd.orientation_deg: 2, observer.sensory_sd: 1.7}}
      - {name: SD 8, set: {jitter_sd.orientation_deg: 8, observer.sensory_sd: 3.6}}
      - {name: SD 16, set: {jitter_sd.orientation_deg: 16, observer.sensory_sd: 6.7}}
    adaptive: {method: quest, trials: 80}
    practice: {trials: 12}
    feedback: true
    timing: {gap_ms: 500, fixation_ms: 300, stimulus_ms: 200, keep_fixation: true}

# Answers with --simulate. It has 1.5° of noise of its own, and averages six patches.
observer:
  lapse: 0.01
