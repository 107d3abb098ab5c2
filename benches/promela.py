"""A PNML net as a Promela model with the same states, for Spin."""

from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree


def of(net: Path) -> str:
    root = ElementTree.parse(net).getroot()
    places = {place.get("id"): place for place in root.findall(".//{*}place")}
    names = {place: f"p{number}" for number, place in enumerate(places)}
    lines = [
        f"byte {names[name]} = {place.findtext('{*}initialMarking/{*}text', '0').strip()};"
        for name, place in places.items()
    ]
    guards: dict[str | None, list[str]] = defaultdict(list)
    effects: dict[str | None, list[str]] = defaultdict(list)
    for arc in root.findall(".//{*}arc"):
        source, target, weight = arc.get("source"), arc.get("target"), int(arc.findtext("{*}inscription/{*}text", "1"))
        if source in names:
            guards[target].append(f"{names[source]} >= {weight}")
            effects[target].insert(0, f"{names[source]} = {names[source]} - {weight}")
        else:
            effects[source].append(f"{names[target]} = {names[target]} + {weight}")
    steps = [
        f":: d_step {{ {' && '.join(guards[name]) or 'true'} -> {'; '.join(does)} }}" for name, does in effects.items()
    ]
    return "\n".join([*lines, "active proctype net() { do", *steps, "od }", ""])
