"""The CPU time of every public function and command, through each kind of input."""
