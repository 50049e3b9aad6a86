"""The names of the months in the main banking languages."""

from collections import defaultdict
from functools import cache
from itertools import chain

from engine.ingest.values.headers import folded

_SHORTEST_ABBREVIATION = 3
_NAMES = """
january february march april may june july august september october november december
januar februar märz april mai juni juli august september oktober november dezember
jänner feber mrz april maj juni juli augusti september oktober november desember
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
januari februari maart april mei juni juli augustus september oktober november december
januari februari mrt april mei juni juli agustus september oktober november desember
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
"""


def month_named(word: str) -> int | None:
    return _months().get(folded(word))


def usual_spellings() -> dict[str, int]:
    """Whole names in capitals, and the English abbreviations. Other languages' are words: OUT, SET, DES."""
    languages = [list(enumerate(each.split(), 1)) for each in _NAMES.strip().splitlines()]
    spellings = {name[:_SHORTEST_ABBREVIATION]: month for month, name in languages[0]} | {"sept": 9}
    for month, name in chain(*languages):
        spellings |= dict.fromkeys((name, folded(name), name.replace("ä", "ae")), month)
    return {name.upper(): month for name, month in spellings.items()}


@cache
def _months() -> dict[str, int]:
    months = defaultdict(set)
    for language in _NAMES.strip().splitlines():
        for month, name in enumerate(map(folded, language.split()), 1):
            for length in range(_SHORTEST_ABBREVIATION, len(name) + 1):
                months[name[:length]].add(month)
    return {start: min(found) for start, found in months.items() if len(found) == 1}
