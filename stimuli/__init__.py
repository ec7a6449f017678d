"""Physical parameters in, luminance arrays out."""
