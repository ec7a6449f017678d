observer: {scale: {kind: power, exponent: 2, top: 70}, sensory_sd: 0.07}
blocks:
  - task: mlcm
    attribute: apparent slant
    stimulus: {kind: plane}
    dimensions: {slant_deg: [35, 45, 55], dot_deg: [0.3, 0.6]}
    repeats: 2
