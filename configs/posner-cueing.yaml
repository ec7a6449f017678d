# yaml-language-server: $schema=experiment.schema.json
# Posner cueing: is a target seen sooner where a ring has just flashed?
blocks:
  - task: yes-no
    instructions: |
      Keep looking at the cross. Ignore the ring: it does not say where the dot will be.

      Press {yes} as soon as you see the dot. If no dot comes, press nothing.
    stimulus:
      kind: shape
      shape: disc
      size_deg: 0.5
      position_deg: &either {one_of: [[-6, 0], [6, 0]], per: trial, shared: side}
    levels: [0.6]
    repeats: 80
    signal_probability: 0.8 # the rest are catch trials
    keys: {yes: j, no: none}
    mark_intervals: false
    before:
      cue:
        stimulus: {kind: shape, shape: ring, size_deg: 2.5, stroke_deg: 0.1, contrast: 0.8}
        duration_ms: 50
        blank_ms: 50
    conditions:
      - {name: valid, set: {cue.position_deg: *either, observer.response_time_ms: 300}}
      - name: invalid
        set:
          cue.position_deg: {one_of: [[6, 0], [-6, 0]], per: trial, shared: side}
          observer.response_time_ms: 360
    analyse:
      - {measure: response_time, where: {signal: 1, correct: 1}, label: Response time of hits}
    practice: {trials: 12}
    break_every: 50
    timing:
      gap_ms: 500
      fixation_ms: {uniform: [500, 1200]}
      keep_fixation: true
      answer_ends_stimulus: true
      deadline_ms: 1200

# Answers with --simulate. Each condition sets its median response time.
observer:
  scale: {kind: power, exponent: 1, top: 0.1}
  criterion_shift: 0.7 # it seldom presses on a catch trial
  lapse: 0.02
