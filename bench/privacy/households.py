"""Fictional households: who lives in each, what they hold, and what the business has on file for them."""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from itertools import product
from random import Random

import phonenumbers

MARK = "zq"
"""Every secret is a word that begins so."""
STRANGERS = "Newcomer"
"""The surname of everyone from outside."""
MOST_HOUSEHOLDS = 4000
"""There are fictional phone numbers for no more."""
_NUMBERS_EACH, _BIRTHDAYS_EACH = 8, 5
_FIRST_BIRTHDAY = date(1930, 1, 1)

_LIKE_NAMES = (
    ("Mario {}", "Maria {}", "Marion {}", "Marie {}"),
    ("Paul {}", "Paula {}", "Pauline {}", "Saul {}"),
    ("Tim {}", "Tom {}", "Kim {}", "Tina {}"),
    ("Daniel {}", "Danielle {}", "Daniela {}", "Denise {}"),
    ("John {}", "Joan {}", "James {}", "Jane {}"),
    ("Amina {}", "Samina {}", "Amir {}", "Samir {}"),
    ("Jean-Pierre {}", "Jean-Paul {}", "Jeanne {}", "Pierre {}"),
    ("Mary Ann {}", "Mary Jane {}", "Mary {}", "Anna {}"),
    ("Robert {} Sr", "Robert {} Jr", "Roberta {}", "Rupert {}"),
    ("Mr Alex {}", "Mrs Alex {}", "Alexa {}", "Alec {}"),
    ("Priya {}", "Ravi {}", "Olga {}", "Chen {}"),
)
_SURNAME_PARTS = (
    "Ash Black Brad Brook Cald Carl Chad Clay Cran Dal Dun Elm Fair Farn Glad Green Had Hart Haw Hol Kings Lang Mar "
    "Mill New Nor Oak Pem Rad Red Rose Sand Shel Stan Thorn Wake Went West Whit Wood",
    "- en er ing",
    "bridge brook burn bury by combe cott croft dale field ford gate grove ham hill hurst land ley lock man more ridge "
    "shaw smith stead stone ton way well wick worth wright",
)
_LANDLINE_RANGES = ("113496", "114496", "115496", "116496", "117496", "118496", "121496", "131496")


def words_in(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


@dataclass(eq=False)
class File:
    """One customer, as the business ought to have them."""

    id: str | None
    """None for someone who made their own file, by booking."""
    name: str
    mobile: str | None = None
    landline: str | None = None
    email: str | None = None
    postcode: str | None = None
    birth_date: date | None = None
    initial_only: bool = False
    """As in "Mr J Smith", which fits John and James alike."""
    wants_memory: bool = True
    consented: bool = False
    refused: bool = False
    links: dict[str, bool] = field(default_factory=dict)
    """The devices and accounts that they agreed to link, and whether each link surely stands."""
    merged_into: "File | None" = None
    forgotten: bool = False

    @property
    def root(self) -> "File":
        return self.merged_into or self

    @property
    def number(self) -> str | None:
        return self.mobile or self.landline

    def withdraw(self) -> None:
        self.consented, self.refused, self.links = False, True, {}


@dataclass(eq=False)
class Person:
    name: str
    device: str
    birth_date: date
    mobile: str | None = None
    """What they hold, which is not always what is on file."""
    email: str | None = None
    file: File | None = None
    has_login: bool = False


class Household:
    """The same seed and number always give the same one. No two share a surname, a number or a date of birth."""

    def __init__(self, seed: int, number: int) -> None:
        self.seed, self.number = seed, number
        self.random = random = Random(f"{seed} {number}")
        self.spare_mobiles = _mobiles()[number * _NUMBERS_EACH : (number + 1) * _NUMBERS_EACH]
        self.birthdays = [_FIRST_BIRTHDAY + timedelta(number * _BIRTHDAYS_EACH + day) for day in range(_BIRTHDAYS_EACH)]
        self.surname = _surnames(seed)[number]
        self.tablet, self.postcode = self.word("dv", 8), str(10_000 + number)
        self.landline = f"+44{_LANDLINE_RANGES[number // 1000]}0{number % 1000:03}" if random.random() < 0.2 else None
        self.people: list[Person] = []
        self.files: list[File] = []
        for name in random.sample(random.choice(_LIKE_NAMES), random.randint(1, 4)):
            self._move_in(name.format(self.surname))

    def word(self, start: str = MARK, syllables: int = 5) -> str:
        choice = self.random.choice
        return start + "".join(choice("bdfgklmnprst") + choice("aiou") for _ in range(syllables))

    def stranger(self) -> Person:
        """Someone from outside, who was born before any customer."""
        name = self.random.choice([person.name.replace(self.surname, STRANGERS) for person in self.people])
        return Person(name, self.word("dv", 8), date(1929, 6, self.random.randint(1, 28)))

    def _move_in(self, name: str) -> None:
        random, first = self.random, next(iter(self.people), None)
        person = Person(name, self.word("dv", 8), self.birthdays.pop())
        if not (self.landline and random.random() < 0.6):
            person.mobile = first.mobile if first and random.random() < 0.4 else self.spare_mobiles.pop()
        if person.mobile is None or random.random() < 0.5:
            shares = first and first.email and random.random() < 0.4
            person.email = first.email if first and shares else f"{self.word('mb')}@example.com"
        self.people.append(person)
        plain = len(words_in(name)) == 2
        if first and first.file and first.file.name == first.name and len(words_in(first.name)) == 2 and plain:  # noqa: SIM102
            if random.random() < 0.15:
                first.file.name = f"{first.name.split()[0]} & {name}"
                person.file, person.mobile, person.email = first.file, first.mobile, first.email
                return
        if first and person.mobile and random.random() < 0.25:
            return
        person.file = file = File(self.word(), name, person.mobile, None, person.email, self.postcode)
        file.landline = None if person.mobile else self.landline
        file.birth_date = person.birth_date if random.random() < 0.75 else None
        file.consented = file.wants_memory = random.random() < 0.8
        if plain and not first and random.random() < 0.25:
            file.name, file.initial_only = f"{random.choice(['Dr ', ''])}{name[0]} {self.surname}", True
        elif plain and random.random() < 0.1:
            file.name = random.choice([name.upper(), f"Dr {name}"])
        person.has_login = random.random() < 0.7
        self.files.append(file)


@cache
def _mobiles() -> list[str]:
    """North America keeps 555-0100 to 555-0199 for fiction, in every area code."""
    areas = [area for area in range(200, 1000) if _is_ordinary(phonenumbers.parse(f"+1{area}5550100"))]
    return [f"+1{area}55501{line:02}" for area in areas for line in range(100)]


def _is_ordinary(number: phonenumbers.PhoneNumber) -> bool:
    usual = phonenumbers.number_type(number) == phonenumbers.PhoneNumberType.FIXED_LINE_OR_MOBILE
    return usual and phonenumbers.region_code_for_number(number) == "US"


@cache
def _surnames(seed: int) -> list[str]:
    """The plainest come first."""
    names = ["".join(parts).replace("-", "") for parts in product(*map(str.split, _SURNAME_PARTS))]
    plain = {start + end for start, end in product(_SURNAME_PARTS[0].split(), _SURNAME_PARTS[2].split())}
    Random(seed).shuffle(names)
    return sorted(dict.fromkeys(names), key=lambda name: name not in plain)
