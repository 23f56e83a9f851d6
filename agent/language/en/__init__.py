"""Values in English text, as people type it and as speech recognition writes it. Pure functions, no model."""
