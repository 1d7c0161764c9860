"""Making a file small, or fit for an engine. Each step is one transform of a Document."""
