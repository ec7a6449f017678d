# yaml-language-server: $schema=experiment.schema.json
# Contrast detection with confidence ratings, for an ROC curve from one block.
# The Gabor and its timing are psybooth's own choices. Pilot first, and centre the levels on your
# observer's threshold.
blocks:
  - task: rating
    instructions: |
      Look at the cross. On half of the trials, a faint striped patch appears inside the brackets.

      Press a key from 1 (surely not there) to 6 (surely there). Try to use all six.
    stimulus:
      kind: gabor
      frequency_cpd: 2
      sd_deg: 0.5
      orientation_deg: 0
      background_cd_m2: 50
    level_scale: log10
    levels: [-2.0]
    repeats: 200 # signal trials
    signal_probability: 0.5
    practice: {trials: 20}
    break_every: 100
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30
    keys: [1, 2, 3, 4, 5, 6]

# Answers with --simulate, in this and the other five presets that show this Gabor. It is the
# indecision model of García-Pérez & Alcalá-Quintana (2017), and its d′ is 1.55 at a contrast of 1%.
observer:
  scale: {kind: indecision, alpha: -2.05, beta: 0.08}
  delta1: -2.5
  delta2: 3
  when_forced: evidence
  lapse: 0.01
