# yaml-language-server: $schema=experiment.schema.json
# Visual search: how much time does each further L add, when the target is a T or a cross?
blocks:
  - task: yes-no
    instructions: |
      Among the Ls there may be one other shape.

      Press {yes} if there is one, and {no} if there is none. Be quick, but be right.
    stimulus:
      kind: array
      layout: {kind: grid, columns: 6, rows: 6, spacing_deg: 2.4, jitter_deg: 0.5}
      element:
        kind: shape
        shape: l
        size_deg: 0.9
        stroke_deg: 0.12
        contrast: 0.8
        orientation_deg: {one_of: [0, 90, 180, 270]}
      signal: {set: {shape: t}}
    vary: signal.count
    levels: [1]
    repeats: 30
    conditions:
      - {name: T 6, set: {count: 6, signal.set.shape: t, observer.response_time_ms: 650}}
      - {name: T 12, set: {count: 12, signal.set.shape: t, observer.response_time_ms: 800}}
      - {name: T 24, set: {count: 24, signal.set.shape: t, observer.response_time_ms: 1100}}
      - {name: cross 6, set: {count: 6, signal.set.shape: cross, observer.response_time_ms: 500}}
      - {name: cross 12, set: {count: 12, signal.set.shape: cross, observer.response_time_ms: 512}}
      - {name: cross 24, set: {count: 24, signal.set.shape: cross, observer.response_time_ms: 536}}
    analyse:
      - {measure: response_time, by: signal, where: {correct: 1}, slope: count}
    mark_intervals: false
    feedback: true
    practice: {trials: 12}
    break_every: 60
    timing: {gap_ms: 500, fixation_ms: 500, answer_ends_stimulus: true, deadline_ms: 6000}

# Answers with --simulate. Each item adds 25 ms in the search for a T, and 2 ms for a cross.
observer:
  scale: {kind: power, exponent: 1, top: 0.3}
  lapse: 0.01
