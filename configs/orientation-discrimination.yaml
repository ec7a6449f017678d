# yaml-language-server: $schema=experiment.schema.json
# Orientation discrimination: is a Gabor tilted left or right of vertical, at two contrasts?
blocks:
  - task: classify
    instructions: |
      Look at the cross. A striped patch will appear.

      Press {less} if the top of its stripes leans to the left, and {more} if it leans to the right.
    stimulus:
      kind: gabor
      frequency_cpd: 2
      sd_deg: 0.5
      phase_deg: {uniform: [0, 360]} # so that no one place gives the answer
    vary: orientation_deg
    levels: [-6, -3, -1.5, -0.5, 0.5, 1.5, 3, 6]
    boundary: 0
    conditions:
      - {name: faint, set: {contrast: 0.05, observer.sensory_sd: 2.5}}
      - {name: strong, set: {contrast: 0.5, observer.sensory_sd: 1}}
    repeats: 25
    practice: {trials: 16}
    feedback: true
    break_every: 100
    keys: {less: left, more: right}
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200}

# Answers with --simulate. It sees the orientation with an error of `sensory_sd` degrees.
observer:
  scale: {kind: power, exponent: 1}
  lapse: 0.01
