"""What would stop or weaken the gate, found with no model call."""
