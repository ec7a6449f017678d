"""Other programs' tables, read into the columns that a method takes."""
