# yaml-language-server: $schema=experiment.schema.json
# Visual search: how much time does each further L add to the search for a T?
blocks:
  - task: choice
    instructions: |
      Among the Ls there may be one T.

      Press {present} if there is one, and {absent} if there is none. Be quick, but be right.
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
    alternatives:
      present: {signal.count: 1, observer.response_time_slope_ms: 25}
      absent: {signal.count: 0, observer.response_time_slope_ms: 55}
    keys: {present: j, absent: f}
    levels: [6, 12, 24] # the number of items
    repeats: 100
    analyse:
      - {measure: response_time, by: alternative, where: {correct: 1}, slope: count}
    feedback: true
    practice: {trials: 12}
    break_every: 60
    timing: {gap_ms: 500, fixation_ms: 500, answer_ends_stimulus: true, deadline_ms: 8000}

# Answers with --simulate. It is nearly always right, and each alternative sets its time for an item.
observer:
  scale: {kind: table, points: {0: 2.7, 24: 2.7}}
  response_time_ms: 450
  lapse: 0.01
