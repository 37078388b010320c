"""Hold every function, operator, distribution and type that `predict` knows to CmdStan."""
