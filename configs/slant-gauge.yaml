# yaml-language-server: $schema=experiment.schema.json
# Slant matching: turn a gauge until it seems to lie flat on a textured plane.
blocks:
  - task: adjust
    instructions: |
      Turn the ring until it has the same slant as the surface beside it.
      Its stick should point straight out of such a surface.

      Move the mouse sideways to turn it, and click when you are done.
    stimulus: {kind: plane, position_deg: [-3, 0]}
    levels: {from: 15, to: 65, step: 10}
    with:
      gauge:
        stimulus:
          {kind: shape, shape: gauge, size_deg: 4, stroke_deg: 0.1, position_deg: [5, 0], contrast: 4, polarity: light}
    adjust: {path: gauge.slant_deg, range: [-20, 88], step: 0.5}
    keys: mouse
    conditions:
      - {name: dots, set: {texture: dots, observer.pse: -4, observer.sensory_sd: 4}}
      - {name: noise, set: {texture: noise, observer.pse: -12, observer.sensory_sd: 7}}
    repeats: 8
    practice: {trials: 4}
    break_every: 48

# Answers with --simulate. It sets the gauge `pse` degrees from the plane's slant.
observer: {lapse: 0.01, response_time_ms: 4000}
