"""Chapter numbers as books spell them: 21, XXI, Twenty-One, the Twenty-First."""

import re

_UNITS = (
    "one|first two|second three|third four|fourth five|fifth six|sixth seven|seventh eight|eighth nine|ninth "
    "ten|tenth eleven|eleventh twelve|twelfth thirteen|thirteenth fourteen|fourteenth fifteen|fifteenth "
    "sixteen|sixteenth seventeen|seventeenth eighteen|eighteenth nineteen|nineteenth"
)
_TENS = (
    "twenty|twentieth thirty|thirtieth forty|fortieth fifty|fiftieth sixty|sixtieth seventy|seventieth "
    "eighty|eightieth ninety|ninetieth hundred|hundredth"
)
_WORDS = {
    word: value
    for table, first, step in ((_UNITS, 1, 1), (_TENS, 20, 10))
    for position, forms in enumerate(table.split())
    for word in forms.split("|")
    for value in [first + step * position]
}
_LETTERS = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}


def _any_of(table: str) -> str:
    return f"(?:{table.replace(' ', '|')})\\b"


DIGITS = r"\d{1,4}(?:st|nd|rd|th)?(?!\d)"
ROMAN = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXLC])\b"
SPELLED = (
    rf"(?i:(?:one[- ]hundred(?: and)?[- ])?(?:{_any_of(_TENS)}(?:[- ]{_any_of(_UNITS)})?|{_any_of(_UNITS)}))"
)


def value(numeral: str) -> int:
    """`numeral` matches one of the three patterns above."""
    if digits := re.match(r"\d+", numeral):
        return int(digits[0])
    numeral = numeral.casefold()
    words = re.split(r"[- ]", re.sub(r"^one[- ](?=hundred)", "", numeral))
    if words[0] in _WORDS:
        return sum(_WORDS.get(word, 0) for word in words)
    values = [_LETTERS.get(letter, 0) for letter in numeral]
    return sum(-this if this < after else this for this, after in zip(values, [*values[1:], 0], strict=True))
