# yaml-language-server: $schema=experiment.schema.json
# Contrast discrimination around two standards, with "undecided" allowed.
# The Gabor and its timing are psybooth's own choices.
blocks:
  - task: two-presentation
    answers: ternary
    instructions: |
      Look at the cross. Two striped patches will appear, one after the other.

      Press {first} if the first had more contrast, and {second} if the second had.
      If you cannot tell, do not guess: press {undecided}.
    stimulus:
      kind: gabor
      frequency_cpd: 2
      sd_deg: 0.5
      orientation_deg: 0
      background_cd_m2: 50
    level_scale: log10
    standards:
      - {standard: -1.0, levels: {from: -1.4, to: -0.6, step: 0.1}}
      - {standard: -0.7, levels: {from: -1.1, to: -0.3, step: 0.1}}
    repeats: 36
    practice: {trials: 20}
    break_every: 108
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30
    keys: {first: left, undecided: down, second: right}

# Answers with --simulate, in this and the other five presets that show this Gabor. It is the
# indecision model of García-Pérez & Alcalá-Quintana (2017), and its d′ is 1.55 at a contrast of 1%.
observer:
  scale: {kind: indecision, alpha: -2.05, beta: 0.08}
  delta1: -2.5
  delta2: 3
  when_forced: evidence
  lapse: 0.01
