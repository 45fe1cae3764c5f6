# The mpilua executable.
