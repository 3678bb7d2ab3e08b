"""Which frames become items. The sequences are generated, except where a test takes `real`."""

import re
from functools import partial

import numpy as np
import pytest
from PIL import Image

from ai4fire.data.images import image_path
from ai4fire.tasks.smoke import frames
from ai4fire.tasks.smoke.names import sequence_named
from support.building import built_table, refused

OAK, PINE = "20260601_OakFire_rm-n-mobo-c", "20260705_PineFire_hp-s-mobo-c"


@pytest.fixture
def build(tmp_path):
    return partial(built_table, "smoke", tmp_path)


@pytest.fixture
def refusal(cli, tmp_path):
    return partial(refused, cli, "smoke", tmp_path)


def test_smoke_and_clear_frames_get_the_same_gaps(figlib, build):
    items = build(figlib(OAK, offsets=range(-2400, 2401, 60)))
    assert list(zip(items.offset_seconds, items.gap_seconds, items.answer, strict=True)) == [
        (-1800, 600, False),
        (-1200, 1200, False),
        (-600, 1800, False),
        (300, 600, True),
        (900, 1200, True),
        (1500, 1800, True),
    ]
    assert [files["reference"][-10:] for files in items.files] == ["-02400.jpg"] * 3 + ["-00300.jpg"] * 3
    assert "no second camera" in items.attrs["notes"]


def test_the_first_design_shares_one_reference_and_keeps_the_clock(figlib, build):
    items = build(figlib(OAK), design="first")
    assert list(items.offset_seconds) == [-2400, -1800, -1200, -600, 300, 900, 1500, 2400]
    assert "reference" not in items.inputs[0]
    assert {inputs["reference"] for inputs in items.inputs[1:]} == {items.inputs[0]["frame"]}
    assert np.asarray(Image.open(image_path(items.inputs[0]["frame"])))[:8].mean() > 60


@pytest.mark.parametrize(("reference", "kept"), [(-210, 6), (-209, 3), (-390, 6), (-391, 3)])
def test_an_item_over_90_seconds_from_its_gap_is_dropped_and_reported(figlib, build, reference, kept):
    figlib(OAK)
    items = build(figlib(PINE, offsets=[-2400, -1800, -1200, -600, reference, 300, 900, 1500]))
    assert (items.sequence == PINE).sum() == kept
    assert ("nominal gap: 3" in items.attrs["notes"]) == (kept == 3)


@pytest.mark.parametrize(
    "offsets",
    [[-2400, -1800, -300, 900, 1500], [-2400, -1200, -300, 300, 1500]],
    ids=["smoke gaps are longer", "clear gaps lie between the smoke gaps"],
)
def test_a_build_whose_gap_predicts_the_label_fails(figlib, build, refusal, offsets):
    source = figlib(OAK, PINE, offsets=offsets)
    assert "predicts the label" in refusal(source)
    assert len(build(source, design="first"))


def test_cameras_that_start_a_minute_late_still_build(figlib, build):
    assert len(build(figlib(OAK, PINE, offsets=range(-2340, 2401, 60)))) == 12


def test_one_fire_is_one_cluster_whatever_the_camera(figlib, build):
    same = [OAK, "20260601-Oakfire-0921-stgo-e-mobo-m", "20260601.101500-OakFire-smer-tcs3-mobo-c"]
    items = build(figlib(*same, "20260618_OakFire_rm-n-mobo-c", "20260601_mulch_fire_lp-e-iqeye"))
    assert items.cluster.value_counts().to_dict() == {
        "2026-06-01 oakfire": 18,
        "2026-06-18 oakfire": 6,
        "2026-06-01 mulch_fire": 6,
    }


def test_every_real_sequence_name_splits_into_fire_and_camera(real):
    page = (real / "data/figlib/HPWREN-FIgLib-Data/Tar/index.html").read_text(encoding="cp1252")
    sequences = {name: sequence_named(name) for name in re.findall(r">([^<>]+)\.tgz<", page)}
    assert len(sequences) == 485
    assert all(
        name.endswith(each.camera) and re.search("-(mobo|iqeye)", each.camera) for name, each in sequences.items()
    )
    for name, fire_name, camera in [
        ("20190814_FIRE-pi-s-mobo-c", "FIRE", "pi-s-mobo-c"),
        ("20200906-BobcatFire-wilson-e-mobo-c", "BobcatFire", "wilson-e-mobo-c"),
        ("20231003.210106-Fallbrook_RV-rm-s-mobo-m", "Fallbrook_RV", "rm-s-mobo-m"),
        ("20220405-fire-in-Fallbrook-rm-s-mobo-c", "fire-in-Fallbrook", "rm-s-mobo-c"),
        ("20250123_GilmanFire_tdllns-mobo-c", "GilmanFire", "tdllns-mobo-c"),
    ]:
        assert (sequences[name].fire_name, sequences[name].camera) == (fire_name, camera)


def test_an_untidy_folder_gives_the_tidy_folders_items(figlib, build):
    source = figlib(OAK, PINE)
    tidy = build(source)
    nested = source / "Data/HPWREN-FIgLib/HPWREN-FIgLib-Data"
    nested.mkdir(parents=True)
    (source / PINE).rename(nested / PINE)
    for path in list((source / OAK).glob("*+*")):
        path.rename(path.with_name(path.name.replace("+", "%2B")))
    for name in ("20260601-OakFire-rm-n-mobo-c.mp4", "1780344000.jpg", "._1780341600_-02400.jpg"):
        (source / OAK / name).touch()
    (source / "20260801_ElmFire_sp-e-mobo-c.tgz").touch()
    untidy = build(source)
    assert list(untidy.inputs) == list(tidy.inputs) and list(untidy.item_id) == list(tidy.item_id)
    assert f"no label: 1 in {OAK}" in untidy.attrs["notes"] and "ElmFire" in untidy.attrs["notes"]


def test_two_annotations_of_a_sequence_are_not_mixed(figlib, build):
    figlib(OAK, PINE)
    items = build(figlib(OAK, offsets=[-1800, -100, 290], late=400))  # by this pass, +300 above shows no smoke yet
    assert list(items.offset_seconds[items.sequence == OAK]) == [-1800, -1200, -600, 900, 1500]
    assert "annotated twice" in items.attrs["notes"]


def test_dates_and_exclusions_choose_the_sequences(figlib, build, refusal):
    source = figlib(OAK, PINE, "20160604_FIRE_lp-e-iqeye")
    assert build(source).sequence.nunique() == 3
    assert set(build(source, since="2026-06-01", until="2026-07-04").sequence) == {OAK}
    frame = build(source).files.iloc[-1]["frame"]
    items = build(source, exclude=[OAK, frame])
    assert OAK not in set(items.sequence) and frame not in {files["frame"] for files in items.files}
    assert "from 2016-06-04 to 2026-07-05" in refusal(source, "--option", "since=2027-01-01")
    assert "later than" in refusal(source, "--option", "since=2026-07-01", "--option", "until=2026-06-01")


def test_a_limit_keeps_gaps_matched(figlib, build):
    source = figlib(OAK, PINE)
    items = build(source, limit=6)
    assert items.groupby(["sequence", "gap_seconds"]).answer.agg(list).tolist() == [[False, True]] * 3
    assert set(build(source, limit=3).item_id) < set(items.item_id)


def test_the_control_frame_is_clear_from_another_site_and_the_same_for_both_labels(figlib, build):
    items = build(figlib(OAK, "20260601_OakFire_rm-s-mobo-c", PINE))
    others = items.files.str["other_reference"].groupby(items.sequence).agg(set)
    assert all(len(files) == 1 and min(files).endswith("-02400.jpg") for files in others)
    assert min(others[OAK]).startswith(PINE)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "corrupt or cut short"),
        (lambda path: path.write_bytes(b"<html>403</html>"), "is not an image"),
        (lambda path: Image.new("1", (9000, 9000)).save(path, "PNG"), "million pixels"),
        (lambda path: path.write_bytes(bytes(65 * 2**20)), "larger than 64 MB"),
    ],
)
def test_a_bad_frame_is_named(figlib, refusal, spoil, cause):
    source = figlib(OAK)
    spoil(path := next(source.rglob("*+00900.jpg")))
    assert path.name in (said := refusal(source)) and cause in said


def test_a_source_that_gives_nothing_says_why(figlib, refusal, tmp_path):
    assert "holds no frames" in refusal(tmp_path)
    assert "no smoke items" in refusal(figlib(OAK, offsets=range(-2400, 0, 300)))
    (tmp_path / "fire.tgz").touch()
    assert "Unpack" in refusal(tmp_path / "fire.tgz")


def test_a_frame_is_prepared_once_until_it_changes(figlib, build, fresh_cache, monkeypatch):
    decoded, decode = [], frames.decode_image
    monkeypatch.setattr(frames, "decode_image", lambda content, path: decoded.append(path) or decode(content, path))
    source = figlib(OAK, PINE)
    first = build(source)
    assert len(decoded) == len(set(decoded)) == 16
    assert list(build(source).inputs) == list(first.inputs) and len(decoded) == 16
    Image.new("RGB", (96, 72), "red").save(changed := next((source / OAK).glob("*+00300.jpg")))
    image_path(first.inputs[0]["frame"]).unlink()
    assert build(source).inputs[3]["frame"] != first.inputs[3]["frame"]
    assert len(decoded) == 18 and changed.resolve() in decoded[16:]


def caption_rows(path):
    red, green, blue = np.asarray(Image.open(path).convert("RGB"), int)[:80].transpose(2, 0, 1)
    return (((red - blue > 60) & (green - blue > 60) & (red > 120) & (green > 120)).sum(axis=1) >= 2).sum()


@pytest.mark.parametrize("width", [1568, 400])
def test_the_real_slice_builds_with_no_caption_left(real, build, width):
    source = real / "data/figlib/HPWREN-FIgLib-Data"
    items = build(source, width=width)
    assert (len(items), items.cluster.nunique(), items.answer.sum()) == (23, 5, 9)
    assert "nominal gap: 6" in items.attrs["notes"]
    originals = {}
    for inputs, files in zip(items.inputs, items.files, strict=True):
        assert caption_rows(image_path(inputs["frame"])) == caption_rows(image_path(inputs["reference"])) == 0
        assert Image.open(image_path(inputs["frame"])).width == width
        originals[Image.open(source / files["frame"]).size] = source / files["frame"]
    assert len(originals) == 3 and all(map(caption_rows, originals.values()))
