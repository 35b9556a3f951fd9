"""The words in which people say numbers, and those that they say around them."""

import calendar
import re
from itertools import repeat


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _counted(words: str, first: int = 0, step: int = 1) -> dict[str, str]:
    return {word: str(first + step * place) for place, word in enumerate(words.split())}


UNITS = (
    _counted("zero one two three four five six seven eight nine")
    | _counted("cero uno dos tres cuatro cinco seis siete ocho nueve")
    | _counted("null eins zwei drei vier fünf sechs sieben acht neun")
    | _counted("zéro un deux trois quatre cinq six sept huit neuf")
    | {"oh": "0", "o": "0", "nought": "0", "niner": "9", "zwo": "2"}
)
TEENS = (
    _counted("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10)
    | _counted("diez once doce trece catorce quince dieciséis diecisiete dieciocho diecinueve veinte", 10)
    | _counted("veintiuno veintidós veintitrés veinticuatro veinticinco veintiséis veintisiete veintiocho", 21)
    | {"veintinueve": "29"}
)
TENS = _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10) | _counted(
    "treinta cuarenta cincuenta sesenta setenta ochenta noventa", 30, 10
)
ZEROS = {"hundred": "00", "thousand": "000"}
REPEATS = {"double": 2, "triple": 3, "treble": 3, "quadruple": 4, "doble": 2}
# What a transcriber writes for a digit. These are digits only among other spoken digits.
HOMOPHONES = {"won": "1", "to": "2", "too": "2", "tree": "3", "free": "3", "for": "4", "fore": "4", "ate": "8"}
DIGITS = UNITS | TEENS | TENS | ZEROS | HOMOPHONES
# These are ordinary words as well, so they are digits only beside another.
AMBIGUOUS = frozenset(HOMOPHONES) | word_set("oh o once un null sept")
HESITATIONS = word_set("uh um uhm er erm ah eh and then dash hyphen space slash stroke y")

MONTHS = word_set(" ".join([*calendar.month_name, *calendar.month_abbr]).lower()) | word_set(
    """sept enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre januar februar
    märz mai juni juli oktober dezember janvier février mars avril juin juillet août septembre octobre novembre
    décembre"""
)
ORDINALS = word_set(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth
    sixteenth seventeenth eighteenth nineteenth twentieth thirtieth st nd rd th"""
)
# What may stand between a thing's name and its number without changing the subject.
LINKS = (
    HESITATIONS
    | MONTHS
    | ORDINALS
    | word_set(
        """a actually again an are as at back be been but card code d date digit digits end final front go got hang has
        have here hmm hold i in is it its just last let like ll looks m me month my next no now number numbers of oh ok
        okay on our please re read reads right s said say says see should shows so sure that thanks thank the there they
        think this those ve wait was well will would year yeah yep yes you your alright
        es el la mi de del son sí ist die der meine lautet ja c est le mon oui"""
    )
)
APOLOGY = re.compile(r"\b(?:sorry|mean|meant|oops|whoops|wrong|mistake|misread|correction|rather|make that|perdón)\b")

LETTERS = re.compile(r"[^\W\d_]+")
TOKEN = re.compile(r"\d+|[^\W\d_]+")
# A mark for each digit that a word can stand for.
MARKS = {word: "#" * len(digits) for word, digits in DIGITS.items()} | {word: "#" * n for word, n in REPEATS.items()}
MARKS |= dict.fromkeys(HOMOPHONES, "?")
NON_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha())
LETTERS_ONLY = bytes.maketrans(NON_LETTERS, b" " * len(NON_LETTERS))


def lowered(text: str) -> str:
    """In lower case and of the same length, so that a place in one is a place in the other."""
    return text.replace("İ", "i").lower()


def count_digits(lower_text: str) -> int:
    """A quick upper bound on those written and those spoken."""
    if lower_text.isascii():
        raw = lower_text.encode()
        written, said = len(raw) - len(raw.translate(None, b"0123456789")), raw.translate(LETTERS_ONLY).decode().split()
    else:
        written, said = sum(map(str.isdecimal, lower_text)), LETTERS.findall(lower_text)
    marks = "".join(map(MARKS.get, said, repeat(" ")))
    # A homophone between ordinary words is an ordinary word.
    marks = f" {marks} ".replace(" ? ", "  ") if len(said) > 1 else marks
    return written + len(marks) - marks.count(" ")


def other_words(lower_text: str) -> int:
    """How many words are neither numbers nor links."""
    return sum(word not in LINKS and word not in DIGITS and word not in REPEATS for word in LETTERS.findall(lower_text))
