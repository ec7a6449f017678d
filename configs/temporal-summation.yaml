# yaml-language-server: $schema=experiment.schema.json
# Temporal summation: detection of a light disc that is flashed for five durations.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will flash twice, and one flash has a faint light spot.

      Press {first} if it was in the first, and {second} if it was in the second.
    stimulus: {kind: shape, shape: disc, size_deg: 0.5, polarity: light}
    conditions:
      - {name: flash 17 ms, set: {timing.stimulus_ms: 16.7, observer.scale.top: 0.12}}
      - {name: flash 33 ms, set: {timing.stimulus_ms: 33.3, observer.scale.top: 0.06}}
      - {name: flash 67 ms, set: {timing.stimulus_ms: 66.7, observer.scale.top: 0.03}}
      - {name: flash 133 ms, set: {timing.stimulus_ms: 133.3, observer.scale.top: 0.02}}
      - {name: flash 267 ms, set: {timing.stimulus_ms: 266.7, observer.scale.top: 0.02}}
    condition_order: blocked
    level_scale: log10
    levels: {from: -2.2, to: -0.2, step: 0.05}
    adaptive: {method: quest, trials: 70}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 100}
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`. The conditions make it sum light
# over 100 ms, as Bloch's law says.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
