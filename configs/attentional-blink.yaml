# yaml-language-server: $schema=experiment.schema.json
# The attentional blink: is a second digit missed when it comes soon after a first?
blocks:
  - task: choice
    instructions: |
      A fast stream of letters will appear, with two digits in it.

      Type the first digit, and then the second. If you cannot tell, guess.
    stimulus: {kind: shape, shape: letter, size_deg: 1}
    alternatives: {two: {letter: "2"}, three: {letter: "3"}, four: {letter: "4"}, five: {letter: "5"}}
    keys: {two: "2", three: "3", four: "4", five: "5"}
    levels: [0.9] # the first digit's contrast
    with:
      stream: # a digit takes the place of the letter that has its time
        onset_ms: {one_of: [-500, -600, -700]}
        repeat: 18
        every_ms: 100
        stimulus:
          kind: shape
          shape: letter
          size_deg: 1
          contrast: 0.9
          letter: {one_of: [A, C, D, E, F, H, J, K, L, M, N, P, R, T, U, V, W, X, Y], distinct: true}
      t2:
        stimulus: {kind: shape, shape: letter, size_deg: 1, contrast: 0.9, letter: {one_of: ["6", "7", "8", "9"]}}
    then:
      - {name: second, prompt: "The second digit?", keys: {6: "6", 7: "7", 8: "8", 9: "9"}, correct: t2.letter}
    conditions:
      - {name: lag 1, set: {t2.onset_ms: 100, observer.further_accuracy: 0.85}}
      - {name: lag 2, set: {t2.onset_ms: 200, observer.further_accuracy: 0.45}}
      - {name: lag 3, set: {t2.onset_ms: 300, observer.further_accuracy: 0.55}}
      - {name: lag 8, set: {t2.onset_ms: 800, observer.further_accuracy: 0.9}}
    analyse:
      - {measure: second_correct, where: {correct: 1}, label: Second digit seen}
    repeats: 48
    practice: {trials: 12}
    break_every: 48
    timing: {gap_ms: 500, fixation_ms: 500, stimulus_ms: 50}

# Answers with --simulate. Each condition sets how often it names the second digit.
observer:
  scale: {kind: power, exponent: 1, top: 0.35}
  lapse: 0.01
