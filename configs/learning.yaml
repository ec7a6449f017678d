# yaml-language-server: $schema=experiment.schema.json
# Learning over days: run it once a day. Each staircase starts from the last day's threshold.
blocks:
  - name: training
    task: choice
    instructions: |
      Some of the dots move together. Do they go left or right?

      Press {left} for left, and {right} for right. If you cannot tell, guess.
    stimulus: {kind: dots, lifetime_ms: 100}
    alternatives:
      - {name: left, set: {direction_deg: 180}}
      - {name: right, set: {direction_deg: 0}}
    keys: {left: left, right: right}
    level_scale: log10
    levels: {from: -2, to: 0, step: 0.1}
    adaptive:
      method: staircase
      trials: 240
      step_up: 0.15
      # On the first day there is no threshold yet.
      start: {measured: training.threshold, times: 2, within: [0.01, 1], otherwise: 0.8}
    analyse:
      - {measure: threshold, by: session}
    feedback: true
    break_every: 60
    timing: {gap_ms: 500, fixation_ms: 500, stimulus_ms: 400}

# Answers with --simulate. Its d′ is 1 at a coherence of `top` on the first day, and it learns.
observer:
  scale: {kind: power, exponent: 1.5, top: 0.2}
  learning: {final: 0.4, sessions: 1.5}
  lapse: 0.01
