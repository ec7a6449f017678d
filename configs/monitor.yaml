# yaml-language-server: $schema=monitor.schema.json
# An example monitor profile: the screen of Aguilar, Wichmann & Maertens (2017), uncalibrated.
# Put in your own values, then run `psybooth calibrate` on this file.
format_version: 1
name: Example 24-inch LCD
screen: 0 # 1 for a second monitor
width_px: 1920 # the panel's native resolution
height_px: 1200
width_mm: 496 # the lit area, measured
height_mm: 310
distance_mm: 600 # from the eye to the screen's centre
refresh_hz: 60
# photodiode: {corner: bottom-right, size_mm: 15}
# stereo: {kind: side-by-side} # a mirror stereoscope; or anaglyph
