observer: {scale: {kind: power, top: 70}, sensory_sd: 0.1}
texts: {finished: Vielen Dank.}
blocks:
  - task: mlds
    stimulus: {kind: plane}
    levels: {from: 0, to: 60, step: 15}
    repeats: 3
    practice: {trials: 3}
    break_every: 10
    examples: [[0, 15, 60]]
