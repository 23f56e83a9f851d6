"""Phone calls over SIP."""
