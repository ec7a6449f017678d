"""The rules that every default fit shares. A method supplies only a `Model`."""
