# yaml-language-server: $schema=experiment.schema.json
# Slant from texture and disparity: is each cue weighted by its reliability?
# After Knill & Saunders (2003) and Hillis, Watt, Landy & Banks (2004). Run it with --ipd-mm.
sitting_limit_min: 60

blocks:
  - task: two-presentation
    instructions: |
      Look at the cross. Two dotted surfaces will appear behind a round window, one after the other.
      Which one leans away from you more?

      Press {first} for the first, and {second} for the second. If you cannot tell, guess.
    stimulus:
      kind: plane
      aperture_deg: 8.3
      conflict_deg: 0 # the disparity slant is the texture's slant plus this
      # The surface lies behind the aperture, and no one point's disparity gives its slant away.
      behind_mm: {uniform: [25, 35]}
      samples: 20
    standard_stimulus: {conflict_deg: 0}
    standards:
      - {standard: 30, levels: [15, 20, 24, 28, 32, 36, 40, 45]}
    conditions:
      - {name: texture alone, set: {eye: right}}
      - {name: disparity alone, set: {texture: random-dots, dot_deg: 0.12, coverage: 0.05}}
      - {name: disparity less, set: {conflict_deg: -6}}
      - {name: disparity more, set: {conflict_deg: 6}}
    repeats: 30
    practice: {trials: 16}
    break_every: 80
    timing: {gap_ms: 400, fixation_ms: 500, stimulus_ms: 1000, between_ms: 300}
    mark_intervals: false

# Answers with --simulate. It is optimal, and so gives texture a weight of 0.31. To make one that
# is not, add `texture_weight: 0.7` to its cues.
observer:
  slant_cues: {texture_sd_deg: 6, disparity_sd_deg: 4}
  lapse: 0.01
