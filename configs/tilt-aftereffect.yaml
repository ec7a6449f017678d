# yaml-language-server: $schema=experiment.schema.json
# The tilt after-effect: apparent vertical after adapting to a Gabor that is tilted by 15°.
blocks:
  - task: classify
    instructions: |
      Keep looking at the cross. After a wait, a striped patch will appear briefly on its right.

      Press {less} if the top of its stripes leans to the left, and {more} if it leans to the right.
    stimulus:
      kind: gabor
      contrast: 0.3
      phase_deg: {uniform: [0, 360]}
      position_deg: [3, 0]
    vary: orientation_deg
    levels: {from: -8, to: 8, step: 0.5}
    adaptive: {method: quest, trials: 60}
    keys: {less: left, more: right}
    before:
      adaptor:
        # Flicker keeps it from leaving an afterimage.
        stimulus: {kind: gabor, contrast: 0.8, orientation_deg: 15, flicker_hz: 2}
        follow_target: true
        duration_ms: 3000
        first_duration_ms: 30000 # on the first trial after any pause
        blank_ms: 200
    conditions:
      - {name: baseline, set: {adaptor.contrast: 0}}
      - {name: adapted, set: {observer.pse: 2}}
    # The order is counterbalanced across observers. Give a long rest after the adapted block.
    condition_order: blocked
    timing: {gap_ms: 400, stimulus_ms: 200, keep_fixation: true}

# Answers with --simulate. When adapted, it sees a tilt of 2° as vertical.
observer:
  scale: {kind: power, exponent: 1}
  sensory_sd: 1.2
  lapse: 0.01
