# yaml-language-server: $schema=experiment.schema.json
# Glass patterns: what share of dot pairs must follow a circle, or its radii, to be seen?
blocks:
  - task: two-presentation
    instructions: |
      Two clouds of dots will appear, one after the other. One has a pattern.

      Press {first} if it was the first, and {second} if it was the second.
    stimulus:
      kind: array
      count: 200
      layout: {kind: scatter, size_deg: 10, min_spacing_deg: 0.4}
      element:
        kind: shape
        shape: dot-pair
        size_deg: 0.3
        contrast: 0.8
        orientation_deg: {uniform: [0, 180]}
      signal: {align: tangential}
    vary: signal.share
    levels: {from: 0.04, to: 0.8, step: 0.04}
    conditions:
      - {name: concentric, set: {signal.align: tangential, observer.scale.top: 0.15}}
      - {name: radial, set: {signal.align: radial, observer.scale.top: 0.3}}
    condition_order: blocked
    adaptive: {method: quest, trials: 80}
    practice: {trials: 10}
    feedback: true
    timing: {gap_ms: 500, fixation_ms: 300, stimulus_ms: 200}

# Answers with --simulate. Its d′ is 1 at the share `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
