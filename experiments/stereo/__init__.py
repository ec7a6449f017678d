"""Two eyes: the stereoscope, what each eye is shown, and aligning the two pictures."""
