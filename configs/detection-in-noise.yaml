# yaml-language-server: $schema=experiment.schema.json
# Detection of a Gabor in dynamic white noise of four contrasts, for the equivalent input noise.
blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals, and one of them has a faint striped patch.

      Press {first} if it was in the first, and {second} if it was in the second.
    stimulus: {kind: gabor, frequency_cpd: 2, sd_deg: 0.5}
    with:
      noise:
        stimulus: {kind: noise, contrast: 0.2, size_deg: 4, check_deg: 0.1, fresh_every_frames: 2}
    conditions:
      - {name: no noise, set: {noise.contrast: 0, observer.scale.top: 0.01}}
      - {name: weak, set: {noise.contrast: 0.05, observer.scale.top: 0.014}}
      - {name: medium, set: {noise.contrast: 0.1, observer.scale.top: 0.022}}
      - {name: strong, set: {noise.contrast: 0.2, observer.scale.top: 0.041}}
    level_scale: log10
    levels: {from: -2.5, to: -0.6, step: 0.05}
    adaptive: {method: quest, trials: 80}
    feedback: true
    break_every: 80
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 200}
    adaptation_s: 30

# Answers with --simulate. Its d′ is 1 at the contrast `top`. The conditions give it an
# equivalent input noise of 0.05: top = 0.2 √(contrast² + 0.05²).
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
