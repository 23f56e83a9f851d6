"""Our settings, in baresip's words."""

import ssl
from ipaddress import IPv4Address, IPv6Address

from baresip import Config

from adapters.phone.sip import invite
from adapters.phone.sip.call import SAMPLE_RATE
from adapters.phone.sip.settings import SipSettings
from gateway.channel import SetupError

Address = IPv4Address | IPv6Address

MAX_CALLS = 400
"""A backstop against a flood of INVITEs, each of which holds two ports until it is refused."""

# Without `video_codecs=none`, baresip follows each answer with a re-INVITE.
_EVERY_ACCOUNT = "answermode=manual;video_codecs=none;audio_codecs=opus/48000/1,g722/16000/1,pcma/8000/1,pcmu/8000/1"


def in_uri(address: Address) -> str:
    return f"[{address}]" if address.version == 6 else str(address)


def uses_tls(settings: SipSettings) -> bool:
    return bool(settings.sip_tls_certificate) or settings.sip_trunk_tls


def registers(settings: SipSettings) -> bool:
    return bool(settings.sip_trunk_password) and settings.sip_trunk_register


def stack_config(settings: SipSettings, host: Address) -> Config:
    jitter_ms = settings.sip_jitter_buffer_ms
    lines = {
        "sip_listen": f"{in_uri(host)}:{settings.sip_port}",
        "sip_transports": "udp,tcp,tls" if uses_tls(settings) else "udp,tcp",
        "sip_certificate": settings.sip_tls_certificate,
        "sip_cafile": settings.sip_tls_ca or ssl.get_default_verify_paths().cafile,
        "sip_verify_server": "yes",
        "net_af": "ipv4" if host.version == 4 else None,
        "dns_getaddrinfo": "yes",
        "call_hold_other_calls": "no",
        "rtp_ports": settings.sip_rtp_ports,
        "audio_jitter_buffer_type": "fixed" if jitter_ms else "off",
        "audio_jitter_buffer_ms": f"{jitter_ms}-{jitter_ms}" if jitter_ms else None,
        "ausrc_srate": SAMPLE_RATE,
        "ausrc_channels": 1,
        "opus_stereo": "no",
        "opus_sprop_stereo": "no",
        "opus_application": "voip",
        "opus_complexity": 3,
    }
    return Config(
        net_interface=None if host.is_unspecified else str(host),
        max_concurrent_calls=MAX_CALLS,
        expose_headers=(*invite.HEADERS, *invite.COMPACT_NAMES),
        native_log_level="error",
        extra_config_text="".join(f"{key} {value}\n" for key, value in lines.items() if value),
    )


def listening_account(settings: SipSettings) -> str:
    encryption = "srtp-mand" if settings.sip_srtp == "required" else "srtp"
    return f"<sip:sameline@sameline.invalid>;regint=0;catchall=yes;mediaenc={encryption};{_EVERY_ACCOUNT}"


def trunk_account(settings: SipSettings) -> str:
    """Holds the password: never log it."""
    parts = [f"<sip:{settings.sip_trunk_user}@{settings.sip_trunk}>", f"regint={300 if registers(settings) else 0}"]
    if settings.sip_trunk_password:
        password = settings.sip_trunk_password.get_secret_value()
        if not password.isprintable() or '"' in password or "\\" in password:
            raise SetupError('SAMELINE_SIP_TRUNK_PASSWORD cannot hold " or \\: choose another at the trunk')
        parts.append(f'auth_pass="{password}"')
    if settings.sip_trunk_auth_user:
        parts.append(f"auth_user={settings.sip_trunk_auth_user}")
    if settings.sip_trunk_proxy:
        parts.append(f'outbound="sip:{settings.sip_trunk_proxy}"')
    # Keys travel in the signalling, so offering them in the clear gains nothing, and some trunks refuse the offer.
    if settings.sip_srtp == "required":
        parts.append("mediaenc=srtp-mand")
    elif settings.sip_trunk_tls:
        parts.append("mediaenc=srtp")
    return ";".join([*parts, _EVERY_ACCOUNT])
