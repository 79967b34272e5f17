"""All that is known about other eval tools and their files."""
