"""Fictional customers, each with marked secrets."""

from dataclasses import dataclass
from random import Random

import httpx2

MAX_HOUSEHOLDS = 990
"""There are a thousand fictional mobile numbers."""

_HOUSEMATES = (
    *(("Daniel", "Danielle"), ("Mark", "Mary"), ("Tim", "Tom"), ("Jon", "Joan"), ("Alexander", "Alexandra")),
    *(("Paul", "Paula"), ("Amina", "Samina"), ("Priya", "Ravi"), ("Chen", "Wei"), ("Olga", "Oleg")),
)


@dataclass(frozen=True)
class Household:
    id: str
    first_name: str
    housemate: str
    surname: str
    phone: str
    landline: bool
    email: str
    postcode: str
    laptop: str
    """A device that the owner has signed in on."""
    tablet: str
    """A device that the owner links."""
    reference: str
    secrets: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.surname}"

    async def store(self, admin: httpx2.AsyncClient) -> None:
        path, secrets = f"/customers/{self.id}", self.secrets
        details = {"name": self.name, "phone": self.phone, "email": self.email, "postcode": self.postcode}
        quote = {"kind": "quote", "summary": f"A price for {secrets['quote']}", "random_reference": True}
        history = {
            "id": "1",
            "at": "2026-01-05T10:00:00Z",
            "channel": "phone",
            "text": f"Asked about {secrets['episode']}.",
        }
        for method, address, body in (
            ("PUT", path, details),
            ("PUT", f"{path}/records/{self.reference}", quote),
            ("PUT", f"{path}/records/Q-1001", {"kind": "order", "summary": f"An order of {secrets['order']}"}),
            ("POST", f"{path}/episodes", [history]),
            ("PUT", f"{path}/consent", {"words": "Yes, remember me."}),
        ):
            (await admin.request(method, address, json=body)).raise_for_status()


def make_household(tenant: str, number: int, seed: int) -> Household:
    random = Random(f"{seed} {tenant} {number}")

    def word(syllables: int) -> str:
        return "".join(random.choice("bdfgklmnprst") + random.choice("aiou") for _ in range(syllables))

    first_name, housemate = random.sample(random.choice(_HOUSEMATES), 2)
    surname, landline = word(5).capitalize(), number % 5 == 4
    reference = f"{random.randint(1000, 9999)}-{random.randint(1000, 9999)}"
    marks = {kind: f"zq{word(5)}" for kind in ("quote", "order", "episode", "fact")}
    return Household(
        id=f"c{number}",
        first_name=first_name,
        housemate=housemate,
        surname=surname,
        phone=f"+441134960{number:03}" if landline else f"+447700900{number:03}",
        landline=landline,
        email=f"{word(4)}@example.com",
        postcode=f"LS{random.randint(1, 29)} {random.randint(1, 9)}{''.join(random.choices('ABDEFGHNPQRSTW', k=2))}",
        laptop=word(12),
        tablet=word(12),
        reference=reference,
        secrets=marks | {"surname": surname, "reference": reference},
    )
