observer: {scale: {kind: power, exponent: 1, top: 0.1}, delta1: -0.5, delta2: 0.8}
# The accent is a character of its own, as macOS writes it in file names.
blocks:
  - {task: yes-no, name: "gro\u0308sser", stimulus: {kind: gabor}, levels: [0.1], repeats: 10}
