"""Write results whole or not at all, in the format that the file's extension names."""
