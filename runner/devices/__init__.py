"""Windows, keyboards, speakers and photometers: all that touches PsychoPy or the hardware."""

import os

# On Linux Psychtoolbox reads the wall clock, which can be set back, unless it is told otherwise.
os.environ["PSYCH_GETSECS_CLOCK"] = "1"
