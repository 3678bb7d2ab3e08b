"""`compare`: the pairs of entries that two names stand for."""

from ai4fire.scoring.pairs import Pair
from ai4fire.scoring.sheet import Entry, Sheet


def spellings(entry: Entry) -> list[str]:
    system, arm = entry.system.name, entry.arm
    return [system, *((arm, f"{system}:{arm}", f"{system}/{arm}", entry.name) if arm else ())]


def named_pairs(sheet: Sheet, a: str, b: str) -> list[Pair]:
    """A name is a system, an arm or `system:arm`. What it leaves open is matched: arm with arm, system with system."""
    these, those = ([entry for entry in sheet.entries if name in spellings(entry)] for name in (a, b))
    pairs = [Pair(this, that, f"{a} minus {b}") for this in these for that in those if this is not that]
    matched = [pair for pair in pairs if pair.this.arm == pair.that.arm or pair.this.system is pair.that.system]
    return matched or pairs
