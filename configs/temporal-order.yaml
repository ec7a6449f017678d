# yaml-language-server: $schema=experiment.schema.json
# Temporal order: does a spot seem to come earlier where a cue has drawn attention?
blocks:
  - task: classify
    instructions: |
      Two spots will appear, above and below the cross. Ignore the ring that comes before them.

      Press {less} if the upper spot came first, and {more} if the lower one did.
    keys: {less: up, more: down}
    stimulus: {kind: shape, shape: disc, size_deg: 1, contrast: 0.8, position_deg: [0, -4]}
    with:
      upper:
        stimulus: {kind: shape, shape: disc, size_deg: 1, contrast: 0.8, position_deg: [0, 4]}
      cue:
        onset_ms: {uniform: [-300, -150]} # so that its lead does not give the order away
        duration_ms: 50
        stimulus: {kind: shape, shape: ring, size_deg: 2.5, stroke_deg: 0.1, contrast: 0.8}
    vary: upper.onset_ms
    levels: [-100, -66.7, -33.3, 0, 33.3, 66.7, 100]
    conditions:
      - {name: upper cued, set: {cue.position_deg: [0, 4], observer.pse: 25}}
      - {name: lower cued, set: {cue.position_deg: [0, -4], observer.pse: -25}}
    repeats: 20
    practice: {trials: 10}
    break_every: 70
    timing: {gap_ms: 500, fixation_ms: {uniform: [500, 900]}, stimulus_ms: 300, keep_fixation: true}

# Answers with --simulate. The cued spot seems 25 ms early.
observer:
  sensory_sd: 35
  lapse: 0.01
