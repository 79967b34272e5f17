"""The gate at work on a small invoice extractor, with no key and no network."""
