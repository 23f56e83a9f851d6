"""The brain for production: a language model behind an OpenAI-compatible or an Anthropic API."""
