observer: {scale: {kind: sigmoid, top: 4}, sensory_sd: 0.2}
blocks:
  - task: mlds
    stimulus:
      kind: images
      width_deg: 3
      level_name: Gloss
      images: {1: [1.png, 2.png], 2: 2.png, 3: 3.png, 4: 4.png}
    levels: [1, 2, 3, 4]
    repeats: 2
  - task: rating
    stimulus: {kind: function, file: disc.py, function: disc, parameters: {radius_deg: 1}, width_deg: 3}
    conditions: {radius_deg: [0.5, 1]}
    levels: [2]
    repeats: 6
    keys: [a, s, d, f]
    timing: {stimulus_ms: 200}
