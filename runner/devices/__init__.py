"""Windows, keyboards, speakers and photometers: all that touches PsychoPy or the hardware."""

import os
import sys

# On Linux Psychtoolbox reads the wall clock, which can be set back, unless it is told otherwise.
# Its clock and its keyboard each look once, when first used, and must agree.
if "psychtoolbox" not in sys.modules:
    os.environ["PSYCH_GETSECS_CLOCK"] = "1"
