"""Play in text, for language models: one prompt, an environment that shows it, and a bot that answers it."""
