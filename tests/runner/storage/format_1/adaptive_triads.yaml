observer: {scale: {kind: table, points: {0: 0, 40: 0.4, 70: 1}}, sensory_sd: 0.1}
blocks:
  - {task: mlds, stimulus: {kind: plane}, levels: [0, 20, 40, 60, 70], adaptive: {trials: 30}}
