"""Other systems, set up to answer a benchmark's calls with the gateway's own Whisper and Piper models."""
