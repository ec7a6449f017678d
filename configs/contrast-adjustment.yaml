# yaml-language-server: $schema=experiment.schema.json
# Contrast threshold by adjustment: turn a grating down until it can only just be seen.
blocks:
  - task: adjust
    instructions: |
      Change the pattern at the centre until you can only just see it.

      Press or hold {less} for fainter, and {more} for stronger. Press {done} when you are done.
    # It flickers slowly, so that it does not fade while the observer looks at it.
    stimulus: {kind: gabor, sd_deg: 0.75, flicker_hz: 1}
    adjust: {path: contrast, range: [0.0005, 0.3], scale: log10, step: 0.025}
    keys: {less: down, more: up}
    conditions:
      - {name: coarse, set: {frequency_cpd: 0.75, observer.pse: 0.007, observer.sensory_sd: 0.0014}}
      - {name: middle, set: {frequency_cpd: 3, observer.pse: 0.004, observer.sensory_sd: 0.0008}}
      - {name: fine, set: {frequency_cpd: 12, observer.pse: 0.02, observer.sensory_sd: 0.004}}
    repeats: 16
    practice: {trials: 3}

# Answers with --simulate. Its mean setting is `pse`, which each condition sets.
observer: {lapse: 0.01, response_time_ms: 6000}
