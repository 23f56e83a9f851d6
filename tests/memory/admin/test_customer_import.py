import pytest

from memory.admin.customer_import import ImportReport, import_customers
from memory.customers.profiles import list_customers
from memory.errors import InvalidInput

ZOE = ("Zoë Müller", "+447700900123", "zoe@example.com", "SW1A 1AA")


@pytest.fixture
def imported(business, tmp_path):
    async def run(text, country="GB"):
        path = tmp_path / "customers.csv"
        path.write_text(text, encoding="utf-8")
        return await import_customers(business.database, business.tenant, country, path)

    return run


async def stored(business):
    async with business.database.tenant(business.tenant) as tx:
        customers = await list_customers(tx, 100)
    return {each["id"]: (each["name"], each["phone"], each["email"], each["postcode"]) for each in customers}


@pytest.mark.parametrize(
    "text",
    [
        "id,name,phone,email,postcode\nc1,Zoë Müller,07700 900123,zoe@example.com,SW1A 1AA",
        "Contacts\n\nRecord ID;First Name;Last Name;Phone Number;Mobile Phone Number;E-Mail;Postal Code\n"
        "c1;Zoë;Müller;020 7946 0000;7700900123;ZOE@example.com;SW1A  1AA",
        "Name,Surname,Tel. No.,Email Address,Mailing Zip/Postal Code\n"
        "Zoë,Müller,+44 (0)7700-900123,zoe@example.com,SW1A 1AA",
        "CUSTOMER,MOBILE,PHONE,EMAIL,ZIP\nZoë Müller,N/A,'00447700900123,zoe@example.com,SW1A 1AA",
        "name,phone,email,postcode\nZoë Müller,447700900123.0,zoe@example.com,SW1A 1AA",
    ],
    ids=range(5),
)
async def test_any_export_gives_the_same_customer_and_can_be_run_twice(business, imported, text):
    assert await imported(text) == ImportReport(created=1)
    assert await imported(text) == ImportReport(unchanged=1)
    assert list((await stored(business)).values()) == [ZOE]


async def test_each_bad_row_is_named_and_the_rest_are_stored(business, imported):
    report = await imported(
        "id,name,phone,email\n"
        "c1,Ann,07700 900001,\n"
        "c2,Bob,12,\n"
        "c3,Cy,4.47701E+11,\n"
        "c4,Di,,di.example.com\n"
        "c1,Eve,07700 900005,\n"
        "c6,Lee, Fay,07700 900006,fay@example.com\n"
        f"c7,{'G' * 201},,\n"
        "Total: 7,,,\n"
        "c9,Hal,07700 900009,\n"
    )
    causes = ["'12'", "rounded", "'di.example.com'", "line 2", "more cells", "name: ", "nobody could be matched"]
    assert [row.line for row in report.bad_rows] == list(range(3, 10))
    assert [cause for cause, row in zip(causes, report.bad_rows, strict=True) if cause not in row.reason] == []
    assert {key: values[0] for key, values in (await stored(business)).items()} == {"c1": "Ann", "c9": "Hal"}


async def test_without_ids_a_household_stays_apart_and_a_known_customer_is_updated(business, imported):
    await imported("id,name,phone,email\nc1,Zoë Müller,07700 900999,zoe@example.com")
    report = await imported(
        "name,phone,email,postcode\nZoë Müller,07700 900123,zoe@example.com,SW1A 1AA\nMax Müller,07700 900123,,"
    )
    assert report == ImportReport(created=1, updated=1)
    assert (await stored(business))["c1"] == ZOE


async def test_a_row_is_not_matched_to_someone_who_only_claimed_its_number(business, imported):
    await imported("id,name,phone\nclaimant,Zoë Müller,07700 900123")
    await business.sql("UPDATE identifiers SET proved = false")
    assert await imported("name,phone,email\nZoë Müller,07700 900123,zoe@example.com") == ImportReport(created=1)


async def test_an_empty_cell_leaves_what_is_stored(business, imported):
    await imported("id,name,phone,email\nc1,Zoë Müller,07700 900123,zoe@example.com")
    await imported("id,name,phone,postcode\nc1,Zoë Müller,,SW1A 1AA")
    assert await stored(business) == {"c1": ZOE}


async def test_a_zip_code_gets_its_leading_zero_back(business, imported):
    await imported("id,name,phone,zip\nc1,Al,(202) 555-0143,2134", country="US")
    assert await stored(business) == {"c1": ("Al", "+12025550143", None, "02134")}


async def test_whole_numbers_written_as_floats_are_the_same_ids_and_zip_codes(business, imported):
    await imported("id,name,zip\n7.0,Al,2134.0\n1.000,Bo,20001.0", country="US")
    assert await stored(business) == {"7": ("Al", None, None, "02134"), "1.000": ("Bo", None, None, "20001")}


async def test_a_curly_apostrophe_makes_no_second_customer(imported):
    await imported("name,phone\nSam O'Neill,07700 900124")
    assert await imported("name,phone\nSam O’Neill,07700 900124") == ImportReport(unchanged=1)


async def test_a_column_that_was_not_recognised_is_noticed(imported):
    report = await imported("Kunde,phone,email,postcode\nAnn,07700 900001,,LS1 4AP\nBob,,bob@example.com,")
    assert (report.created, report.absent) == (2, ["name"])


async def test_a_file_with_no_known_column_is_refused(imported):
    with pytest.raises(InvalidInput, match="any of the columns id, name"):
        await imported("a,b\n1,2")
