# yaml-language-server: $schema=experiment.schema.json
# The Ebbinghaus illusion: how large does a disc look among large or small ones?
blocks:
  - task: adjust
    instructions: |
      Make the disc on the right as large as the middle one on the left.

      Press {less} and {more} to change it, and {done} when they look equal.
    stimulus: {kind: shape, shape: disc, contrast: 0.8, position_deg: [-5, 0]}
    vary: size_deg
    levels: [1.3, 1.5, 1.7]
    repeats: 6
    with:
      inducers:
        follow_target: true
        stimulus:
          kind: array
          count: 6
          layout: {kind: ring, size_deg: 5.6, angle_deg: {uniform: [0, 60]}}
          element: {kind: shape, shape: disc, size_deg: 2.4, contrast: 0.8}
      probe:
        stimulus: {kind: shape, shape: disc, contrast: 0.8, position_deg: [5, 0]}
    adjust: {path: probe.size_deg, range: [0.8, 2.4], step: 0.01}
    conditions:
      - {name: large inducers, set: {observer.pse: -0.12}}
      - name: small inducers
        set:
          inducers.count: 10
          inducers.layout.size_deg: 2.8
          inducers.element.size_deg: 0.5
          observer.pse: 0.06
    timing: {gap_ms: 500}

# Answers with --simulate. Each condition sets its error in size, `pse`.
observer:
  sensory_sd: 0.06
  response_time_ms: 4000
