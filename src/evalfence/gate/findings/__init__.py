"""What the gate can find, a module for each topic. docs/findings.md lists every code."""
