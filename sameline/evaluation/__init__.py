"""`sameline eval`: an agent's scenarios, played on every channel of a real gateway and compared."""
