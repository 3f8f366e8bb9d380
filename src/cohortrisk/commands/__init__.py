"""One module for each of the command line's commands, imported only when it is called."""
