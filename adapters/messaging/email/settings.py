from pydantic import BaseModel, Field, SecretStr


class SmtpSettings(BaseModel):
    smtp_url: SecretStr | None = Field(
        default=None,
        description="The mail server: smtp://user:password@host:587, or smtps://… for TLS from the first byte.",
    )
    smtp_from: str | None = Field(default=None, description="The address that e-mail comes from.")
    smtp_listen_port: int | None = Field(
        default=None, ge=1, le=65535, description="Where mail to that address comes in. Unset, none is answered."
    )
    smtp_listen_host: str = Field(default="127.0.0.1", description="The interface on which mail comes in.")
    smtp_relays: str = Field(
        default="127.0.0.0/8, ::1",
        description="Your own mail servers, as addresses or networks. No others may connect.",
    )
    smtp_authserv_id: str | None = Field(
        default=None, description="Their name in Authentication-Results. Unset, no DMARC result is believed."
    )
