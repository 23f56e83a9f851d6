"""The names of currencies and units."""

CURRENCIES = {
    "£": ("pound", "penny", "pence"),
    "$": ("dollar", "cent", "cents"),
    "€": ("euro", "cent", "cents"),
    "₹": ("rupee", "paisa", "paise"),
    "¥": ("yen|yen", "", ""),
}
CURRENCY_CODES = {"GBP": "£", "USD": "$", "EUR": "€", "INR": "₹", "JPY": "¥"}
DOLLARS = {"U": "U S", "A": "Australian", "C": "Canadian", "N": "New Zealand"}
SCALES = {
    **dict.fromkeys(("k", "K"), "thousand"),
    **dict.fromkeys(("m", "M", "mn", "MM"), "million"),
    **dict.fromkeys(("b", "B", "bn", "Bn", "BN"), "billion"),
    **dict.fromkeys(("tn", "T"), "trillion"),
}
PER = {
    "pp": "per person",
    "pppn": "per person per night",
    "pcm": "per calendar month",
    "pm": "per month",
    "pw": "per week",
    "pa": "per year",
    "ph": "per hour",
    "ea": "each",
}


def _by_form(forms_by_name: dict[str, str]) -> dict[str, str]:
    return {form: name for name, forms in forms_by_name.items() for form in forms.split(",")}


UNITS = _by_form(
    {
        "percent|percent": "%",
        "penny|pence": "p",
        "cent": "¢",
        "degree": "°",
        "degree* Celsius": "°C,° C,ºC,℃",
        "degree* Fahrenheit": "°F,° F,ºF,℉",
        "millisecond": "ms",
        "second": "s,sec,secs",
        "minute": "min,mins",
        "hour": "h,hr,hrs",
        "week": "wk,wks",
        "month": "mo,mos,mth,mths",
        "year": "yr,yrs",
        "millimetre": "mm",
        "centimetre": "cm",
        "metre": "m",
        "kilometre": "km",
        "inch|inches": "in",
        "foot|feet": "ft",
        "yard": "yd,yds",
        "mile": "mi",
        "square centimetre": "cm²,cm2",
        "square metre": "m²,m2,sqm,sq m,sq. m",
        "square kilometre": "km²,km2",
        "square foot|square feet": "ft²,ft2,sqft,sq ft,sq. ft",
        "cubic metre": "m³,m3",
        "C C|C C": "cc",
        "millilitre": "ml,mL",
        "centilitre": "cl",
        "litre": "l,L,ltr",
        "fluid ounce": "fl oz,fl. oz",
        "gallon": "gal",
        "teaspoon": "tsp",
        "tablespoon": "tbsp",
        "microgram": "mcg,µg,μg",
        "milligram": "mg",
        "gram": "g",
        "kilogram": "kg,Kg,KG,kgs",
        "tonne": "t",
        "ounce": "oz",
        "pound": "lb,lbs",
        "stone|stone": "st",
        "calorie": "cal,kcal",
        "kilojoule": "kJ",
        "mile* an hour": "mph,MPH",
        "kilometre* an hour": "kph,kmh",
        "mile* per gallon": "mpg",
        "R P M|R P M": "rpm,RPM",
        "P S I|P S I": "psi,PSI",
        "millibar": "mbar",
        "decibel": "dB",
        "milliamp": "mA",
        "amp": "A",
        "milliamp hour": "mAh",
        "amp hour": "Ah",
        "volt": "V,v",
        "kilovolt": "kV",
        "watt": "W,w",
        "kilowatt": "kW,kw,KW",
        "megawatt": "MW",
        "watt hour": "Wh",
        "kilowatt hour": "kWh,kwh,KWh,KWH",
        "megawatt hour": "MWh",
        "B T U|B T U": "BTU,Btu,btu",
        "horsepower|horsepower": "hp,bhp",
        "ohm": "Ω",
        "hertz|hertz": "Hz",
        "kilohertz|kilohertz": "kHz",
        "megahertz|megahertz": "MHz",
        "gigahertz|gigahertz": "GHz",
        "kilobyte": "kB,KB",
        "megabyte": "MB,mb",
        "gigabyte": "GB,gb",
        "terabyte": "TB,tb",
        "megabit": "Mb,Mbit",
        "gigabit": "Gb,Gbit",
        "kilobit* per second": "kbps,Kbps",
        "megabit* per second": "Mbps,mbps",
        "gigabit* per second": "Gbps,gbps",
        "megapixel": "MP",
        "piece": "pc,pcs",
        "point": "pts",
    }
)
PERIODS = {word: word for word in ("second", "minute", "hour", "day", "night", "week", "month", "year")} | {"d": "day"}


def named(unit: str, one: bool) -> str:
    """In `unit`, a star marks where the plural's "s" goes, if not at the end. A bar stands between both forms."""
    if "|" in unit:
        return unit.split("|")[not one]
    return (unit if "*" in unit else f"{unit}*").replace("*", "" if one else "s")
