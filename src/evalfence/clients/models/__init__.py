"""All HTTP to models: wire formats, pacing, retries and prices."""
