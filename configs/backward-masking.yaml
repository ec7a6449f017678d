# yaml-language-server: $schema=experiment.schema.json
# Backward masking: how long must a mask be delayed for a brief letter to be read?
blocks:
  - task: choice
    instructions: |
      Look at the cross. A letter will flash, and a speckled square will follow it.

      Type the letter: {H}, {K}, {N} or {Z}. If you cannot tell, guess.
    stimulus: {kind: shape, shape: letter, size_deg: 1, contrast: 0.3}
    alternatives:
      - {name: H, set: {letter: H}}
      - {name: K, set: {letter: K}}
      - {name: N, set: {letter: N}}
      - {name: Z, set: {letter: Z}}
    keys: {H: h, K: k, N: n, Z: z}
    after:
      mask:
        stimulus: {kind: noise, pattern: binary, contrast: 0.9, size_deg: 2, check_deg: 0.15}
        duration_ms: 200
    vary: mask.blank_ms # from the letter's end to the mask's start
    levels: [0, 16.7, 33.3, 50, 66.7, 100, 133.3]
    conditions:
      - {name: weak mask, set: {mask.contrast: 0.3, observer.scale.top: 25}}
      - {name: strong mask, set: {mask.contrast: 0.9, observer.scale.top: 50}}
    repeats: 28
    practice: {trials: 12}
    break_every: 100
    timing: {gap_ms: 500, fixation_ms: 500, stimulus_ms: 16.7}

# Answers with --simulate. Its d′ is 1 at a delay of `top` ms, which each condition sets.
observer:
  scale: {kind: power, exponent: 1.5}
  lapse: 0.01
