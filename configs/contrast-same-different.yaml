# yaml-language-server: $schema=experiment.schema.json
# Contrast discrimination, answered as same or different.
# The Gabor and its timing are psybooth's own choices.
blocks:
  - task: two-presentation
    answers: same-different
    instructions: |
      Look at the cross. Two striped patches will appear, one after the other.

      Press {same} if they had the same contrast, and {different} if they differed.
    stimulus:
      kind: gabor
      frequency_cpd: 2
      sd_deg: 0.5
      orientation_deg: 0
      background_cd_m2: 50
    level_scale: log10
    standards:
      - {standard: -1.0, levels: {from: -1.5, to: -0.5, step: 0.1}}
    repeats: 40
    practice: {trials: 22, feedback: false}
    break_every: 110
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30
    keys: {same: left, different: right}

# Answers with --simulate, in this and the other five presets that show this Gabor. It is the
# indecision model of García-Pérez & Alcalá-Quintana (2017), and its d′ is 1.55 at a contrast of 1%.
observer:
  scale: {kind: indecision, alpha: -2.05, beta: 0.08}
  delta1: -2.5
  delta2: 3
  when_forced: evidence
  lapse: 0.01
