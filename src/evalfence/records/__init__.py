"""The plain types that the other packages pass around, and the stored run file."""
