"""Whisper on the CPU, run so that little is left to do when the caller stops."""
