# yaml-language-server: $schema=experiment.schema.json
# Contrast detection in two intervals, with a forced choice.
# The Gabor and its timing are psybooth's own choices. Pilot first, and centre the levels on your
# observer's threshold.
blocks:
  - task: two-presentation
    answers: 2afc
    instructions: |
      Look at the cross. Brackets will mark two intervals, and one of them has a faint striped patch.

      Press {first} if it was in the first, and {second} if it was in the second.
      If you cannot tell, guess.
    stimulus:
      kind: gabor
      frequency_cpd: 2
      sd_deg: 0.5
      orientation_deg: 0
      background_cd_m2: 50
    level_scale: log10
    levels: {from: -2.4, to: -1.7, step: 0.1}
    repeats: 50
    # In place of repeats:
    # adaptive: {method: quest, trials: 150}
    # adaptive: {method: staircase, trials: 100, step_up: 0.1}
    practice: {trials: 16}
    feedback: true
    break_every: 100
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30
    keys: {first: left, second: right}

# Answers with --simulate, in this and the other five presets that show this Gabor. It is the
# indecision model of García-Pérez & Alcalá-Quintana (2017), and its d′ is 1.55 at a contrast of 1%.
observer:
  scale: {kind: indecision, alpha: -2.05, beta: 0.08}
  delta1: -2.5
  delta2: 3
  when_forced: evidence
  lapse: 0.01
