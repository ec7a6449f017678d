# yaml-language-server: $schema=experiment.schema.json
# Numerosity: do dots seem more numerous when they are spread over a larger field?
blocks:
  - task: two-presentation
    instructions: |
      Two clouds of dots will appear side by side, too briefly to count.

      Press {first} if the left one has more dots, and {second} if the right one has.
    layout: side-by-side
    stimulus:
      kind: array
      layout: {kind: scatter, size_deg: 6, min_spacing_deg: 0.4}
      element:
        kind: shape
        shape: disc
        size_deg: {uniform: [0.15, 0.3]}
        contrast: 0.8
        polarity: {one_of: [dark, light]} # so that the mean luminance does not tell
    standard_stimulus: {layout.size_deg: 6}
    standards:
      - {standard: 40, levels: [22, 28, 32, 36, 40, 44, 50, 58]}
    conditions:
      - {name: same field, set: {layout.size_deg: 6}}
      - {name: larger field, set: {layout.size_deg: 8, observer.standard_shift: -6}}
    spacing_deg: 10
    repeats: 24
    mark_intervals: false
    practice: {trials: 8, feedback: false}
    break_every: 96
    timing: {gap_ms: 500, fixation_ms: 400, stimulus_ms: 250}

# Answers with --simulate. In the larger field, 34 dots look like the standard's 40.
observer:
  sensory_sd: 4
  lapse: 0.01
