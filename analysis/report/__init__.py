"""Sessions and data sets as HTML, JSON and CSV."""
