# yaml-language-server: $schema=experiment.schema.json
# Perceived speed against contrast: how fast must a faint grating drift to match a strong one?
blocks:
  - task: two-presentation
    instructions: |
      Keep looking at the cross. Two patches of moving stripes will appear, one on each side.

      Press {first} if the left one moves faster, and {second} if the right one does.
    layout: side-by-side
    spacing_deg: 6
    mark_intervals: false
    stimulus:
      kind: gabor
      frequency_cpd: 1 # so that 1 Hz is 1°/s
      window: disc
      size_deg: 3
      edge_deg: 0.5
      orientation_deg: {one_of: [90, 270], per: trial} # both move down, or both move up
      phase_deg: {uniform: [0, 360]}
    standard_stimulus: {contrast: 0.7}
    vary: drift_hz
    standards:
      - {standard: 4, levels: {from: 2.5, to: 7, step: 0.5}}
    conditions:
      - {name: faint, set: {contrast: 0.1, observer.standard_shift: 1}}
      - {name: control, set: {contrast: 0.7}}
    repeats: 20
    break_every: 100
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 500, envelope: cosine, ramp_ms: 50}

# Answers with --simulate. Beside a faint test, it sees the standard as 1 Hz faster than it is.
observer:
  scale: {kind: power, exponent: 1}
  sensory_sd: 0.45
  lapse: 0.01
