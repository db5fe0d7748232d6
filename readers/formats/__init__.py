"""What each kind of file holds, as the file has it."""
