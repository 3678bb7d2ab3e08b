"""Matching questions to frames, and sampling them. All is generated, except where a test takes `real`."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import matplotlib
import numpy as np
import pytest
from PIL import Image

from ai4fire.data.images import image_path
from ai4fire.tasks.aerial import frames
from ai4fire.tasks.aerial.questions import Question, evenly_spaced
from support.release_aerial import table

FIRST = "wfvqa-Sycan2A-Fire-00001-PD2"


def shown(items, item_id):
    return image_path(items.inputs[item_id]["rgb"]).read_bytes()


def test_frames_are_found_by_temperature_not_by_number(burn, build):
    one, two, cold = burn.frame(1, 608.69), burn.frame(2, 608.69), burn.frame(1, 30, "No Fire")
    windows = r"C:\x\Flame 3 Computer Vision Sets\Shoetank\Images\Fire\RGB\Corrected FOV\00009.JPG"
    burn.ask(
        burn.question(1, two),
        burn.question(1, cold, place="Sycan/Sycan 2D/Images/No Fire"),
        burn.question(9, one, rgb_path=windows),
    )
    items = build(burn.folder)
    assert shown(items, FIRST) == burn.photo(2).read_bytes()
    assert shown(items, "wfvqa-Sycan2D-NoFire-00001-PD2") == burn.photo(1, "No Fire").read_bytes()
    assert shown(items, "wfvqa-Shoetank-Fire-00009-PD2") == burn.photo(1).read_bytes()


@pytest.mark.parametrize(
    ("name", "off", "found"), [("mean", 0.001, True), ("std", 0.002, False), ("max", 0.001, False)]
)
def test_only_the_mean_and_deviation_may_be_one_step_off(burn, build, name, off, found):
    summary = burn.frame(1, 300)
    burn.ask(burn.question(1, summary | {name: summary[name] + off}), burn.question(2, burn.frame(2, 400)))
    items = build(burn.folder)
    assert (FIRST in items.index) == found != ("1 of the questions' 2 frames" in items.attrs["notes"])


def test_a_copy_of_a_frame_is_harmless_but_a_rival_stops_the_build(burn, build, refusal):
    burn.ask(burn.question(1, burn.frame(1, 300)))
    burn.frame(1, 300, "Copy")
    assert len(build(burn.folder)) == 1
    burn.frame(1, 300, "Copy", shade=200)
    assert "all have the temperatures of Sycan/Sycan 2A/Fire/00001" in refusal(burn.folder)


def test_a_zip_gives_the_folders_items_and_is_decoded_once(burn, build, tmp_path, monkeypatch):
    burn.ask(*(burn.question(number, burn.frame(number, 100 * number)) for number in (1, 2, 3)))
    shutil.copytree(burn.folder / "Fire", burn.folder / "__MACOSX/Fire")
    for path in list((burn.folder / "__MACOSX").rglob("0*")):
        path.rename(path.with_name(f"._{path.name}")).write_bytes(b"resource fork")
    archive = shutil.make_archive(tmp_path / "CVSubset", "zip", tmp_path, burn.folder.name)
    assert build(archive).to_dict() == build(burn.folder).to_dict()
    monkeypatch.setattr(frames, "read_celsius", None)
    assert len(build(archive)) == len(build(burn.folder)) == 3


def test_the_published_filter_and_the_checkpoint_layout(burn, build, tmp_path):
    ask = partial(burn.question, 1, summary := burn.frame(1, 300))
    records = [
        ask("A", "no FIRE"),
        ask("B", "Yes", gt_answer="No"),
        ask("C", "None", options=["1-25%", "None"]),
        ask("D", "Maybe"),
        ask("E", applicability_score=0),
        ask("F", temp_summary=summary | {"top3_mean": None}),
    ]
    (file := tmp_path / "mine.json").write_text(json.dumps({"type": "checkpoint", "items": records}))
    items = build(burn.folder, questions=file)
    assert list(items.answer) == ["No fire", "No", "None"]
    assert items.attrs["notes"].count("Questions dropped") == 3


def test_clipped_and_conflicting_labels_are_flagged(burn, build):
    clipped, hot = burn.frame(1, 187.42365), burn.frame(2, 272)
    burn.ask(
        *(burn.question(1, clipped, kind, "No") for kind in ("PD1", "PD2")),
        *(burn.question(2, hot, kind, "No") for kind in ("PD1", "PD2", "PD7")),
    )
    assert {name[-9:]: list(flags) for name, flags in build(burn.folder)["flags"].items() if len(flags)} == {
        "00001-PD1": ["clipped"],
        "00002-PD1": ["conflict"],
    }


def test_the_sampling_gives_the_released_frames_where_no_record_was_filtered(real):
    released = table(real, "items-408.csv")
    sizes = {"Sycan 2A/Fire": 364, "Sycan 2D/Fire": 258, "Sycan 2D/No Fire": 116}
    every = [f"Sycan/{unit}/{number + 1:05d}" for unit, size in sizes.items() for number in range(size)]
    kinds = {each["question_id"] for each in released}
    chosen = evenly_spaced(
        [Question(frame, kind, "", "", [], "", 1, {}) for kind in kinds for frame in every[::-1]], 12
    )
    assert len(chosen) == 408
    # The source's filter drops 65 records, which we cannot know; they shift the other 14 types.
    assert (
        len(kinds - {ours.type for ours, its in zip(chosen, released, strict=True) if ours.id != its["item_id"]}) == 20
    )


def test_a_limit_spreads_over_the_types(build):
    assert set(build("sample", limit=26).question_type.value_counts()) == {2}


def test_the_thermal_picture_runs_from_the_frames_coldest_to_its_hottest(burn, build):
    burn.frame(1, 300)
    celsius = np.repeat(np.float32([[-20, 40, 100]]), 32, axis=1).repeat(32, axis=0)
    Image.fromarray(celsius).save(burn.tiff(1), compression="tiff_lzw")
    stated = {"min": -20, "max": 100, "mean": 40, "std": 48.99, "top3_mean": 0, "pct_over_200": 0, "pct_over_400": 0}
    burn.ask(burn.question(1, stated))
    inputs = build(burn.folder).inputs[FIRST]
    picture = np.asarray(Image.open(image_path(inputs["thermal"])))
    assert picture[16, 16::32] == pytest.approx(matplotlib.colormaps["inferno"]([0, 0.5, 1.0])[:, :3] * 255, abs=3)
    assert inputs["temperatures"]["top3_mean"] == 100


@pytest.mark.parametrize(
    ("which", "spoil", "cause"),
    [
        ("tiff", lambda path: path.write_bytes(b""), "is empty"),
        ("tiff", lambda path: path.write_bytes(path.read_bytes()[:900]), "corrupt or cut short"),
        ("tiff", lambda path: Image.new("RGB", (4, 4)).save(path), "floating-point temperatures"),
        ("tiff", lambda path: Image.new("F", (4, 4), np.nan).save(path), "NaN"),
        ("photo", lambda path: path.write_bytes(b"text"), "is not an image"),
        ("photo", lambda path: path.write_bytes(bytes(65 * 2**20)), "larger than 64 MB"),
        ("photo", lambda path: path.unlink(), "no picture of the same number"),
    ],
)
def test_a_bad_frame_is_named(burn, refusal, which, spoil, cause):
    burn.ask(burn.question(1, burn.frame(7, 300)))
    spoil(getattr(burn, which)(7))
    assert "00007." in (said := refusal(burn.folder)) and cause in said


def test_bad_questions_are_named(burn, refusal):
    good = burn.question(1, burn.frame(1, 300))
    for records, cause in [
        ([good, {name: value for name, value in good.items() if name != "options"}], "record 3: lacks 'options'"),
        ([good, good | {"answer": "No"}], "contradicts"),
        ([good | {"rgb_path": "00001.JPG"}], "rgb_path"),
        ([7], "record 2"),
        ([], "no usable question"),
        ([good | {"temp_summary": good["temp_summary"] | {"max": 1}}], "no TIFF has the temperatures"),
    ]:
        file = burn.ask(*records)
        assert cause in refusal(burn.folder)
    file.write_text("[{")
    assert f"{file.name}: is not JSON" in refusal(burn.folder)


def test_the_questions_download_and_the_frames_must_be_supplied(burn, build, refusal, cli, tmp_path, monkeypatch):
    served = tmp_path / "site/huggingface.co/datasets/mobiiin/WildFire_VQA/resolve/main"
    served.mkdir(parents=True)
    for number, part in enumerate(["Sycan_2A_FIRE", "Sycan_2D_FIRE", "Sycan_2D_NoFIRE"], 1):
        name = f"vqa_response_{part}_altitude_GT_hotspot_PD7_DS1_DS3_DS7_DS8_LD1_CMR4_PD8_CL1_CL1.json"
        burn.ask(burn.question(number, burn.frame(number, 300))).rename(served / name)
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
    assert "the option `questions`" in refusal(burn.folder)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AI4FIRE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        cli("fetch", "aerial")
        server.shutdown()
    assert len(build(burn.folder)) == 3
    said = cli("build", "aerial", "--out", tmp_path / "none", code=2).err
    assert "needs an account" in said and "10.21227/w0mz-aq48" in said
    (tmp_path / "half.zip").write_bytes(b"PK")
    assert "whole zip" in refusal(tmp_path / "half.zip")


def test_a_majority_from_few_questions_comes_with_a_note(burn, build):
    burn.ask(*(burn.question(n, burn.frame(n, 100 + n), answer="Yes" if n % 2 else "No") for n in range(1, 5)))
    assert "`majority` votes on the other scored ones" in build(burn.folder).attrs["notes"]
    assert "majority" not in build(burn.folder, per_type=2).attrs["notes"]
