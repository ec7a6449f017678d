# yaml-language-server: $schema=experiment.schema.json
# Stereoacuity: is a disc in a random-dot stereogram nearer or farther than its ground?
blocks:
  - task: choice
    instructions: |
      Look at the cross. Dots will appear, and a disc among them will stand out in depth.

      Press {near} if the disc is nearer than the dots round it, and {far} if it is farther.
    stimulus: {kind: stereogram, aperture_deg: 5, figure: disc, figure_deg: 2}
    alternatives:
      - {name: near, set: {depth: near}}
      - {name: far, set: {depth: far}}
    keys: {near: down, far: up}
    level_scale: log10
    levels: {from: -2.8, to: -0.9, step: 0.05} # 6″ to 7.6′
    conditions: # a pedestal moves the disc and its ground together
      - {name: at fixation, set: {observer.scale.top: 0.008}}
      - {name: on a pedestal, set: {disparity_deg: 0.2, observer.scale.top: 0.024}}
    adaptive: {method: quest, trials: 100}
    practice: {trials: 12}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200}

# Answers with --simulate. Its d′ is 1 at the disparity `top`, which each condition sets.
observer:
  scale: {kind: power, exponent: 1.5}
  lapse: 0.01
