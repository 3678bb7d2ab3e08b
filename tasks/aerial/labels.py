"""How WildFireVQA's labels were made, which follow from the temperatures alone, and which to doubt."""

from bisect import bisect_right

from ai4fire.task import Inputs

FIRE_CELSIUS = 200
HIGH_GAIN_CEILING = 187.424  # the most that the camera reports in its high-gain mode, however hot the fire

RADIOMETRIC = ("CL1", "CMR4", "DS1", "DS3", "DS7", "DS8", "LD1", "PD1", "PD7")
_LABEL_SOURCES = dict.fromkeys(RADIOMETRIC, "radiometric") | {"FP2": "telemetry", "PD8": "detector"}
NOTHING_BURNING = {"DS1": "No active hotspots", "DS3": "No active hotspots", "PD1": "No", "PD7": "No fire"}


def label_source(question_type: str) -> str:
    """The other types were answered by a model and checked by the data set's authors."""
    return _LABEL_SOURCES.get(question_type, "model")


def _bin(value: float, *steps: str | float) -> str:
    """Steps alternate: label, edge, label, ... A value on an edge takes the higher label."""
    return str(steps[2 * bisect_right([float(edge) for edge in steps[1::2]], value)])


def closed_form_answer(question_type: str, temperatures: Inputs) -> str | None:
    """The label, for the four types whose label is a formula on the temperature summary."""
    peak = temperatures["max"]
    # The peak decides `None`, since a few hot pixels can round to 0 percent.
    match question_type:
        case "CL1":
            return _bin(peak, "No fire", 50, "Extinguished", 80, "Smoldering", 200, "Active fire")
        case "CMR4":
            return _bin(peak, "No fire detected", 200, "200-300", 300, "300-400", 400, "400-500", 500, ">500")
        case "DS7":
            percent = temperatures["pct_over_400"]
            return "None" if peak < 400 else _bin(percent, "<2%", 2, "2-4%", 4, "4-6%", 6, ">6%")
        case "DS8":
            percent = temperatures["pct_over_200"]
            return "None" if peak < 200 else _bin(percent, "<5%", 5, "5-10%", 10, "10-15%", 15, ">15%")
    return None


def doubts(question_type: str, answer: str, temperatures: Inputs) -> list[str]:
    """`clipped`: the label rests on a saturated peak. `conflict`: it says nothing burns in a frame that hot."""
    peak = temperatures["max"]
    if question_type in RADIOMETRIC and abs(peak - HIGH_GAIN_CEILING) <= 0.0005:
        return ["clipped"]
    return ["conflict"] if answer == NOTHING_BURNING.get(question_type) and peak >= FIRE_CELSIUS else []
