"""Materials as libraries: source that any later program can take in and call, without Python."""
