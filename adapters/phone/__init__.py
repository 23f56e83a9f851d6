"""What the SIP and Twilio adapters share."""
