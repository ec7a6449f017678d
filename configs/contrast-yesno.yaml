# yaml-language-server: $schema=experiment.schema.json
# Yes/no contrast detection, with payoffs that move the criterion between three blocks.
# The Gabor and its timing are psybooth's own choices. Pilot first, and centre the levels on your
# observer's threshold.
blocks:
  - task: yes-no
    instructions: |
      Look at the cross. On half of the trials, a faint striped patch appears inside the brackets.

      Press {yes} if it was there, and {no} if it was not. Try to earn as many points as you can.
    stimulus:
      kind: gabor
      frequency_cpd: 2
      sd_deg: 0.5
      orientation_deg: 0
      background_cd_m2: 50
    level_scale: log10
    levels: [-2.0]
    repeats: 100 # signal trials in each criterion block
    signal_probability: 0.5
    criteria:
      - name: neutral
        instructions: Each right answer earns 1 point, and each wrong answer costs 1.
        payoffs: {hit: 1, miss: -1, false_alarm: -1, correct_rejection: 1}
      - name: lax
        instructions: Now a patch that you find earns 2 points, and one that you miss costs 2.
        payoffs: {hit: 2, miss: -2, false_alarm: -1, correct_rejection: 1}
      - name: strict
        instructions: Now a right "no" earns 2 points, and a wrong "yes" costs 2.
        payoffs: {hit: 1, miss: -1, false_alarm: -2, correct_rejection: 2}
    practice: {trials: 20}
    break_every: 100
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}
    adaptation_s: 30
    keys: {no: left, yes: right}

# Answers with --simulate, in this and the other five presets that show this Gabor. It is the
# indecision model of García-Pérez & Alcalá-Quintana (2017), and its d′ is 1.55 at a contrast of 1%.
observer:
  scale: {kind: indecision, alpha: -2.05, beta: 0.08}
  delta1: -2.5
  delta2: 3
  when_forced: evidence
  lapse: 0.01
