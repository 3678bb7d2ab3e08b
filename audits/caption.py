"""Text of one colour left in a frame, such as a camera's caption with its clock."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

import numpy as np

from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable
from ai4fire.data.images import decode_image, image_path, image_references, read_image_file
from ai4fire.errors import InputError
from ai4fire.task import Array

from .methods.plots import tally

BEFORE_A_RUN = 24
TINT, BESIDE = 30, 4  # a stroke has this much more of the colour, out of 255, than the pixels this far to each side
STROKES, FEWEST_ROWS = 6, 3  # writing crosses a row many times; a sunset or a flame does not


def find(
    data: Data, images: Sequence[str], rows: Sequence[int] = (0, 80), colour: Sequence[int] = (255, 255, 0)
) -> Iterator[Finding]:
    frames = [list(image_references(cells)) for cells in zip(*map(data.values, images), strict=True)]
    distinct = list(dict.fromkeys(frame for own in frames for frame in own))
    tried = distinct if data.source else Random(0).sample(distinct, min(BEFORE_A_RUN, len(distinct)))
    lines = {frame: found for frame in tried if (found := _written_rows(frame, rows, colour)) is not None}
    if not lines:
        raise Inapplicable("no frame is at hand")
    if captioned := {frame: found for frame, found in lines.items() if len(found) >= FEWEST_ROWS}:
        every = np.concatenate(list(captioned.values()))
        yield Finding(
            "hazard" if len(captioned) > len(lines) / 2 else "warning",
            images[0],
            f"{len(captioned):,} of {len(lines):,} frames show writing in rows {every.min()} to {every.max()}.",
            "Mask those rows. A caption can give a system the place and the time, and through them the label.",
            {"captioned": len(captioned), "tried": len(lines), "first_row": every.min(), "last_row": every.max()},
            rows=[row for row, own in enumerate(frames) if any(frame in captioned for frame in own)],
            plot=partial(tally, {"writing": len(captioned), "none": len(lines) - len(captioned)}, "caption", "frames"),
        )


def _written_rows(frame: str, rows: Sequence[int], colour: Sequence[int]) -> Array | None:
    try:
        image = decode_image(read_image_file(image_path(frame)), frame)
    except InputError:
        return None  # the media check reports it
    band = np.asarray(image.crop((0, rows[0], image.width, rows[1])).convert("RGB"), np.int16)
    strong = np.array(colour) > 127
    # Thin strokes blend with the sky, so the colour is judged against the pixels to either side.
    tint = band[..., strong].min(axis=2, initial=255) - band[..., ~strong].max(axis=2, initial=0)
    inked = tint[:, BESIDE:-BESIDE] - np.maximum(tint[:, : -2 * BESIDE], tint[:, 2 * BESIDE :]) > TINT
    strokes = (inked[:, 1:] & ~inked[:, :-1]).sum(axis=1)
    return np.flatnonzero(strokes >= STROKES) + rows[0]


check = Check(find)
