"""The plain types that the other packages pass around: cases, runs, findings and settings."""
