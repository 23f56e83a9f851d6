"""What a conversation is waiting for, and how it goes on. Nothing here does I/O or holds a sentence."""
