# yaml-language-server: $schema=experiment.schema.json
# Each observer's isoluminance by flicker photometry, and then red-green contrast sensitivity there.
# It needs a profile from `psybooth calibrate --colour`. Contrasts are pooled cone contrasts.
blocks:
  - name: flicker
    task: adjust
    instructions: |
      The patch at the centre alternates quickly between reddish and greenish.

      Press or hold {less} and {more} until it flickers least. Press {done} when you are done.
    # Elevation adds luminance to the red-green direction. At 0 the standard observer sees none.
    stimulus: {kind: gabor, frequency_cpd: 0, window: disc, size_deg: 2, edge_deg: 0.3,
      contrast: 0.08, flicker_hz: 15, colour: {azimuth_deg: 0}}
    adjust: {path: colour.elevation_deg, range: [-45, 45], step: 0.5}
    keys: {less: down, more: up}
    repeats: 20
    practice: {trials: 2}
    adaptation_s: 30
    observer: {pse: 8, sensory_sd: 3, response_time_ms: 8000}

  - name: red-green
    task: two-presentation
    instructions: |
      Look at the cross. Brackets will mark two intervals, and one of them has faint coloured stripes.

      Press {first} if they were in the first, and {second} if they were in the second.
    stimulus:
      kind: gabor
      colour: {azimuth_deg: 0, elevation_deg: {measured: flicker.mean, within: [-35, 35]}}
    # Above about 4 cycles/deg, the eye's chromatic aberration adds luminance to the stripes.
    conditions:
      - {name: frequency 0.5, set: {frequency_cpd: 0.5, sd_deg: 1.6, observer.scale.top: 0.002}}
      - {name: frequency 1, set: {frequency_cpd: 1, sd_deg: 0.8, observer.scale.top: 0.0025}}
      - {name: frequency 2, set: {frequency_cpd: 2, sd_deg: 0.4, observer.scale.top: 0.0045}}
      - {name: frequency 4, set: {frequency_cpd: 4, sd_deg: 0.2, observer.scale.top: 0.013}}
    curve: contrast-sensitivity
    condition_order: blocked
    level_scale: log10
    levels: {from: -3.2, to: -1.1, step: 0.05}
    adaptive: {method: quest, trials: 70}
    feedback: true
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 400, envelope: cosine, ramp_ms: 150}

# Answers with --simulate. Its d′ is 1 at the contrast `top`, which each condition sets. In the first
# block it finds isoluminance at an elevation of `pse`.
observer:
  scale: {kind: power, exponent: 2}
  lapse: 0.01
