"""The unit symbols that physfeat reads, and those it refuses.

pint puts any prefix on any symbol, which makes units of `Re`, `Ma`, `nb` and `cfm`. Here a symbol
is a unit only if it is listed. Each maps to pint's full name.
"""

_PREFIXES = {
    "p": "pico",
    "n": "nano",
    "u": "micro",
    "μ": "micro",
    "m": "milli",
    "c": "centi",
    "d": "deci",
    "h": "hecto",
    "k": "kilo",
    "M": "mega",
    "G": "giga",
    "T": "tera",
}

# Symbols, pint's name, and the prefixes in common use with them.
_PREFIXED = [
    ("m", "meter", "pnuμmcdk"),
    ("g", "gram", "nuμmk"),
    ("s", "second", "pnuμm"),
    ("K", "kelvin", "uμm"),
    ("A", "ampere", "nuμmk"),
    ("mol", "mole", "nuμmk"),
    ("N", "newton", "nuμmkM"),
    ("Pa", "pascal", "uμmhkMG"),
    ("bar", "bar", "mk"),
    ("J", "joule", "nuμmkMG"),
    ("W", "watt", "nuμmkMGT"),
    ("Wh", "watt_hour", "kMG"),
    ("eV", "electron_volt", "mkMG"),
    ("cal", "calorie", "k"),
    ("Hz", "hertz", "mkMGT"),
    ("L l", "liter", "nuμmcd"),
    ("V", "volt", "uμmkM"),
    ("ohm Ω Ohm", "ohm", "uμmkM"),
    ("S", "siemens", "uμm"),
    ("T", "tesla", "nuμm"),
    ("H", "henry", "nuμm"),
    ("F", "farad", "pnuμm"),
    ("C", "coulomb", "pnuμm"),
    ("rad", "radian", "uμm"),
    ("P", "poise", "c"),
    ("St", "stokes", "c"),
    ("D", "darcy", "m"),
]
# Without a prefix these are more often a pressure, a Stanton number or a diameter.
_ONLY_PREFIXED = ("P", "St", "D")

# Read in any mix of capitals, since no other unit is spelled with the same letters.
_ANY_CASE = {
    "kg": "kilogram",
    "min mins minute minutes": "minute",
    "sec secs second seconds": "second",
    "msec": "millisecond",
    "hr hrs hour hours": "hour",
    "day days": "day",
    "yr year years": "year",
    "meter meters metre metres": "meter",
    "micron microns": "micrometer",
    "in inch inches": "inch",
    "ft foot feet": "foot",
    "yd": "yard",
    "mi mile miles": "mile",
    "mph": "mile_per_hour",
    "kph kmh kmph": "kilometer/hour",
    "knot knots kts": "knot",
    "lbm": "pound",
    "lb lbs": "pound",
    "slug slugs": "slug",
    "lbf": "force_pound",
    "kgf": "force_kilogram",
    "dyn dyne": "dyne",
    "psi psia psid": "pound_force_per_square_inch",
    "ksi": "kip_per_square_inch",
    "psf": "force_pound/foot**2",
    "bar bara": "bar",
    "kPa": "kilopascal",
    "GPa": "gigapascal",
    "atm": "standard_atmosphere",
    "torr": "torr",
    "mmHg": "millimeter_Hg",
    "inHg": "inch_Hg",
    "mmH2O": "millimeter_H2O",
    "cmH2O": "centimeter_H2O",
    "inH2O": "inch_H2O",
    "hp": "horsepower",
    "Btu": "british_thermal_unit",
    "kJ": "kilojoule",
    "kWh": "kilowatt_hour",
    "watt watts": "watt",
    "kelvin": "kelvin",
    "Hz": "hertz",
    "kHz": "kilohertz",
    "rpm": "revolutions_per_minute",
    "rps": "revolutions_per_second",
    "rev revs": "turn",
    "rad radian radians": "radian",
    "deg degree degrees °": "degree",
    "degC °C celsius centigrade": "degree_Celsius",
    "degF °F fahrenheit": "degree_Fahrenheit",
    "degR °R": "degree_Rankine",
    "degK °K": "kelvin",
    "delta_degC delta_°C Δ°C ΔdegC": "delta_degree_Celsius",
    "delta_degF delta_°F Δ°F ΔdegF": "delta_degree_Fahrenheit",
    "cSt": "centistokes",
    "amp amps": "ampere",
    "gpm": "gallon/minute",
    "lpm": "liter/minute",
    "cfm": "foot**3/minute",
    "cfs": "foot**3/second",
    "% pct percent": "percent",
    "ppm": "ppm",
    "dimensionless unitless": "",
}

ANY_CASE = {word.lower(): name for words, name in _ANY_CASE.items() for word in words.split()}

# The first symbol for each name is the one that is printed.
SYMBOLS = {
    prefix + symbol: _PREFIXES.get(prefix, "") + name
    for symbols, name, prefixes in _PREFIXED
    for symbol in symbols.split()
    for prefix in ("", *prefixes)
    if prefix or symbol not in _ONLY_PREFIXED
} | {
    "h": "hour",
    "d": "day",
    "t": "metric_ton",
    "Å": "angstrom",
    "sr": "steradian",
    "cd": "candela",
    "Wb": "weber",
    "erg": "erg",
    "kip": "kip",
    "bbl": "oil_barrel",
    "gal": "gallon",
    "cc": "centimeter**3",
}
SYMBOLS |= {word: name for words, name in _ANY_CASE.items() for word in words.split()}

# Products written without a separator. A power belongs to the last factor, as in `kgm-3`.
JOINED = {
    first + last: (first, last)
    for firsts, lasts in [
        ("N kN", "m mm cm s"),
        ("mN ohm Ω", "m cm"),
        ("Pa mPa uPa μPa J", "s"),
        ("W kW kg", "m"),
        ("kg g mol kmol cm", "K °C"),
        ("J kJ", "kg mol"),
        ("m", "°C"),
        ("ft in", "lbf"),
        ("lbf", "ft in"),
    ]
    for first in firsts.split()
    for last in lasts.split()
}

# Symbols with two readings: the strict one, and what an engineer may mean by the same letters.
TWO_WAYS = {
    "ms": (("millisecond",), ("m", "s")),
    "mK": (("millikelvin",), ("m", "K")),
    "KW": (("kW",), ("K", "W")),
    "C": (("coulomb",), ("degC",)),
    "F": (("farad",), ("degF",)),
    "S": (("siemens",), ("s",)),
    "H": (("henry",), ("h",)),
}
# With no other factor and no power, these can only be the strict reading.
PLAIN_ALONE = ("ms", "mK", "KW")

# Of two readings, one with the dimension of a common property is the one meant.
FAMILIAR = (
    "W/m/K",
    "W/m**2/K",
    "J/kg/K",
    "J/mol/K",
    "Pa*s",
    "kg/m**2/s",
    "W/m**2",
    "m**2*K/W",
    "siemens/m",
    "henry/m",
    "farad/m",
    "coulomb/m**2",
    "coulomb/m**3",
    "V/m",
)

# Printed in place of base units.
NAMED_SI = (
    *("N", "Pa", "W", "N*m", "Pa*s", "N/m", "Pa/m", "W/m^2", "W/m^3", "W/K", "K/W"),
    *("W/(m*K)", "W/(m^2*K)", "J/(kg*K)", "J/mol", "J/(mol*K)", "V", "V/m", "ohm", "ohm*m"),
    *("S/m", "T", "H/m", "F/m"),
)

_LOGARITHMIC = "is logarithmic. Convert the values to a linear unit first"
_STANDARD = "is a volume at a standard state. Convert it to a mass, an amount or an actual volume"
_REFUSED = {
    "dB dBA dBm Np pH": _LOGARITHMIC,
    "scfm SCFM slpm SLPM slm sccm SCCM": _STANDARD,
    "Re Ma Pr Nu Ra We Fr Pe Gr Sc Mach": "names a dimensionless number. Write '-'",
    "St": "could be a Stanton or Strouhal number, or the stokes. Write '-' or 'stokes'",
    "cp cps CP": "could be the centipoise. If so, write 'cP'",
    "number_meter": "is the textile unit that pint makes of 'Nm'. Write 'N*m'",
    "ton tons": "has several sizes. Write 'tonne', 'short_ton' or 'long_ton'",
    "mil mils": "could be a length or an angle. Write 'thou' or 'mrad'",
    "oz": "could be a mass, a force or a volume. Write 'ounce', 'force_ounce' or 'fluid_ounce'",
    "M": "could be the metre or a molarity. Write 'm' or 'mol/L'",
    "R": "could be the degree Rankine. If so, write 'degR'",
    "G": "could be the gauss or gravity. Write 'standard_gravity', or convert to 'T'",
    "kn kt": "could be the knot. Write 'knot', 'kN' or 'kilotonne'",
    "fps": "could be feet or frames per second. Write 'ft/s' or '1/s'",
}
REFUSED = {word: reason for words, reason in _REFUSED.items() for word in words.split()}
REFUSED_POWERS = {("Nm", 3): _STANDARD}

# Beside one of these lengths, a symbol of mass often stands for its weight, as in `lb/in^2`.
WEIGHTS = {
    "lb": ("'lbf' or 'lbm'", {("inch", -2), ("foot", -2), ("inch", 1), ("foot", 1), ("inch", -1)}),
    "kg": ("'kgf' or 'kilogram'", {("centimeter", -2), ("millimeter", -2)}),
}

# Shown in the receipt, where a reading is right by convention but may surprise.
_TURN = "a revolution is 2π rad; to count revolutions, declare it in 1/min or 1/s"
REMARKS = {
    "revolutions_per_minute": _TURN,
    "revolutions_per_second": _TURN,
    "turn": _TURN,
    "hertz": "cycles per second, with no factor 2π",
    "degree": "an angle, converted to radians",
    "degree_Celsius": "an absolute temperature; for a difference write delta_degC",
    "degree_Fahrenheit": "an absolute temperature; for a difference write delta_degF",
    "pound": "pound of mass; for a force write lbf",
    "gallon": "US gallon",
    "horsepower": "mechanical horsepower, 745.7 W",
}
