"""Reading customers from the CSV or xlsx file that a CRM or a spreadsheet exported."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from memory.admin.date_column import date_reader
from memory.admin.spreadsheets import Column, Row, read_table
from memory.customers.identifiers import normalise_email, normalise_phone
from memory.customers.profiles import Profile, check_customer_id
from memory.errors import InvalidInput

_ADDRESSES = ("", "mailing", "billing", "home", "address", "default address", "address 1")
_POSTCODES = ("postcode", "postal code", "zip", "zip code", "zip/postal code", "code postal", "plz")
COLUMNS = {
    "id": Column(
        [f"{who} {what}" for who in ("customer", "contact", "client", "record", "account") for what in ("id", "ref")]
        + ["customer number", "customer no", "account number", "account no", "external id", "user id"]
    ),
    "name": Column(["full name", "contact name", "customer name", "client name", "display name", "customer", "client"]),
    "first name": Column(["first", "given name", "forename", "prénom", "vorname"]),
    "last name": Column(["last", "surname", "family name", "nom", "nachname"]),
    # A mobile goes before any other number, since codes are texted to it.
    "mobile": Column(
        [f"{kind} {noun}" for kind in ("mobile", "cell") for noun in ("", "phone", "number", "no", "phone number")]
    ),
    "phone": Column(
        [f"{kind} {noun}" for kind in ("phone", "telephone", "tel") for noun in ("", "number", "no", "1", "1 value")]
        + [f"{kind} phone" for kind in ("primary", "main", "contact", "home", "business", "work", "default address")]
        + ["contact number", "landline", "telefon", "teléfono"]
    ),
    "email": Column(["email address", "primary email", "contact email", "email 1", "email 1 value", "mail"]),
    "postcode": Column([f"{address} {code}" for address in _ADDRESSES for code in _POSTCODES]),
    "birth date": Column(["date of birth", "dob", "birthday", "born", "date de naissance", "geburtsdatum"]),
}
_NOTHING = re.compile(r"[-–—.?]*|n/?a|#n/a|null|none|unknown|\\N", re.IGNORECASE)
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?e\+\d+", re.IGNORECASE)
_AS_A_FLOAT = re.compile(r"^(\d+)[.,]0$")
"""How pandas writes whole numbers in a column with gaps. One zero only: 1.000 may be a thousand."""
_FIVE_DIGIT_POSTCODES = {"US", "DE", "FR", "IT", "ES", "FI", "MX"}


@dataclass(frozen=True)
class BadRow:
    line: int
    reason: str


@dataclass(frozen=True)
class Entry:
    line: int
    id: str | None
    profile: Profile


def read_customers(path: Path, country: str) -> tuple[list[Entry], list[BadRow]]:
    """Blocks. Raises InvalidInput if the file as a whole cannot be read."""
    entries, bad_rows = [], []
    rows = read_table(path, COLUMNS)
    read_date = date_reader([row.values["birth date"] for row in rows], country)
    for row in rows:
        try:
            entries.append(_entry(row, country, read_date))
        except InvalidInput as error:
            bad_rows.append(BadRow(row.line, str(error)))
    return entries, bad_rows


def _entry(row: Row, country: str, read_date: Callable[[str], date]) -> Entry:
    if row.problem:
        raise InvalidInput(f"{row.problem}.")
    # A leading apostrophe is how a spreadsheet marks digits as text.
    cells = {name: "" if _NOTHING.fullmatch(text) else text.removeprefix("'") for name, text in row.values.items()}
    for column in ("id", "postcode"):
        cells[column] = _AS_A_FLOAT.sub(r"\1", cells[column])
    written_phone = cells["mobile"] or cells["phone"]
    for number in (cells["id"], written_phone):
        if _ROUNDED.fullmatch(number):
            raise InvalidInput(f"a spreadsheet has rounded {number!r}. Format the column as text and export it again.")
    phone = normalise_phone(re.sub(r"^(\d{7,})[.,]0+$", r"\1", written_phone), country)
    if written_phone and not phone:
        raise InvalidInput(f"{written_phone!r} is not one phone number that can be dialled from {country}.")
    email = normalise_email(cells["email"])
    if cells["email"] and not email:
        raise InvalidInput(f"{cells['email']!r} is not one e-mail address.")
    postcode = " ".join(cells["postcode"].split())
    if country in _FIVE_DIGIT_POSTCODES and re.fullmatch(r"\d{3,4}", postcode):
        postcode = postcode.zfill(5)
    name = _name(cells["name"], row.values["first name"], row.values["last name"])
    if not (phone or email or (name and (cells["id"] or postcode))):
        raise InvalidInput(
            "it has no phone or e-mail, and no name with an id or postcode, so nobody could be matched to it."
        )
    born = read_date(cells["birth date"]) if cells["birth date"] else None
    try:
        profile = Profile(name=name or None, phone=phone, email=email, postcode=postcode or None, birth_date=born)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"{fault['loc'][0]}: {fault['msg']}.") from None
    if cells["id"]:
        check_customer_id(cells["id"])
    return Entry(row.line, cells["id"] or None, profile)


def _name(whole: str, first: str, last: str) -> str:
    """Beside a first or a last name alone, a column called "name" holds the other part."""
    if first and last:
        parts = [first, last]
    elif whole and (first + last).casefold() in whole.casefold():
        parts = [whole]
    else:
        parts = [first, whole, last]
    return " ".join(" ".join(parts).replace("’", "'").split())
