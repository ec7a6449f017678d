"""What several fits say together: means over observers, and contrasts between conditions."""
