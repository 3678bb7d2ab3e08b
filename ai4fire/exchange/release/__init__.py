"""The AI4Fire paper's release, read into an ordinary run."""
