"""A stand-in GitHub on loopback. Start from `hub.Hub`, or the `hub` fixture in `fixture`."""
