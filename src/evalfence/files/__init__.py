"""Reading and writing the user's files, with errors that name the file and line."""
