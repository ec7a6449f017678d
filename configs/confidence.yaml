# yaml-language-server: $schema=experiment.schema.json
# 2AFC with confidence, at each observer's own contrast threshold.
blocks:
  - name: detect
    task: two-presentation
    stimulus: &patch {kind: gabor}
    level_scale: log10
    levels: {from: -2.8, to: -1, step: 0.05}
    adaptive: {method: quest, trials: 100}
    practice: {trials: 10}
    timing: &brief {gap_ms: 500, fixation_ms: 500, stimulus_ms: 200, envelope: cosine, ramp_ms: 50}

  - name: sureness
    task: two-presentation
    instructions: |
      Which of the two had the pattern? Press {first} for the first, and {second} for the second.

      Then say how sure you are, with the keys 1 to 4. Try to use all four.
    stimulus: *patch
    # One level: a staircase would inflate meta-d′.
    levels: [{measured: detect.threshold, times: 1.1, within: [0.002, 0.1]}]
    repeats: 400
    then:
      - {name: confidence, prompt: "How sure are you?", scale: 4, ends: [guessing, certain]}
    break_every: 50
    timing: *brief

# Answers with --simulate. Its confidence has noise of its own, so its meta-d′ is under its d′.
observer:
  scale: {kind: power, exponent: 2, top: 0.01}
  confidence_sd: 0.8
