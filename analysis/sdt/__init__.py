"""Signal detection and ROC analysis."""
