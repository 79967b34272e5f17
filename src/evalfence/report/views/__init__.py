"""Each view words one kind of result as a document, and knows no format."""
