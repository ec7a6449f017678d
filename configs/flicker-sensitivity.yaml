# yaml-language-server: $schema=experiment.schema.json
# Flicker sensitivity: detection of a uniform field that flickers at four rates.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals, and in one of them the centre flickers.

      Press {first} if it was in the first, and {second} if it was in the second.
    stimulus: {kind: gabor, frequency_cpd: 0, window: disc, size_deg: 3, edge_deg: 1}
    conditions:
      - {name: rate 2 Hz, set: {flicker_hz: 2, observer.scale.top: 0.016}}
      - {name: rate 5 Hz, set: {flicker_hz: 5, observer.scale.top: 0.008}}
      - {name: rate 10 Hz, set: {flicker_hz: 10, observer.scale.top: 0.006}}
      - {name: rate 20 Hz, set: {flicker_hz: 20, observer.scale.top: 0.015}}
    condition_order: blocked
    level_scale: log10
    levels: {from: -2.7, to: -1, step: 0.05}
    adaptive: {method: quest, trials: 70}
    feedback: true
    # Slow ramps keep the onset from being a flash of its own.
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 1000, envelope: cosine, ramp_ms: 250}
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
