"""Weights, fixed orders, blocks by one factor, and a lab's own list of trials."""

import itertools
import json
from collections import Counter

import pytest
import rig

from psybooth.analysis import analyse, fit_psychometric
from psybooth.analysis.errors import InputError
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.record import record_simulated

TILTS = [{"name": name, "set": {"orientation_deg": tilt}} for name, tilt in (("a", 0), ("b", 45))]
CROSSED = {"orientation_deg": [0, 45, 90], "phase_deg": [0, 90]}


def planned(config, counterbalance=0):
    sequence, rows = Sequence(config, 1, counterbalance), []
    while not sequence.finished:
        trial = sequence.next_trial()
        rows.append(sequence.row(trial, trial.question.ending_keys[0]) | trial.settings())
        sequence.update(rows[-1])
    return rows


def in_turn(rows, column):
    return [value for value, _ in itertools.groupby(row[column] for row in rows)]


@pytest.mark.parametrize("block", rig.every_task()[3:])
def test_a_weight_multiplies_a_conditions_trials_in_every_task(block, load):
    block = block | {"conditions": [TILTS[0] | {"weight": 4}, TILTS[1]], "practice": None}
    config = load(block)
    counts = Counter(row["condition"] for row in planned(config))
    assert counts["a"] == 4 * counts["b"] and counts.total() == config.blocks[0].trial_count()


def test_listed_conditions_keep_their_order_for_every_observer(load):
    config = load(rig.yes_no(conditions=TILTS[::-1], condition_order="listed"))
    assert [in_turn(planned(config, row), "condition") for row in range(2)] == [["b", "a"]] * 2


def test_one_factor_is_blocked_and_balanced_while_the_other_is_interleaved(load):
    block = rig.yes_no(conditions=CROSSED, blocked_by="orientation_deg")
    orders = [in_turn(planned(load(block), row), "orientation_deg") for row in range(6)]
    assert sorted(orders) == sorted(map(list, itertools.permutations([0, 45, 90])))
    rows = planned(load(block | {"condition_order": "listed"}), 1)
    assert in_turn(rows, "orientation_deg") == [0, 45, 90] and in_turn(rows, "block") == [1, 2, 3]
    assert len(in_turn(rows, "phase_deg")) > 12


@pytest.fixture
def listing(tmp_path):
    def listing(block, text, **changes):
        (tmp_path / "list.csv").write_text(text, "utf-8")
        own = {k: v for k, v in block.items() if k not in ("levels", "repeats")}
        return own | {"trials": "list.csv"} | changes

    return listing


LISTS = [
    (rig.yes_no(), "level,phase_deg\n0,10\n0.1,20\n0.25,30\n"),
    (rig.rating(), "level,phase_deg\n0,10\n0.1,20\n0.25,30\n"),
    (rig.classify(), "level,phase_deg\n-3,10\n0.5,20\n3,30\n"),
    (rig.choice(), "alternative,level,phase_deg\nwest,0.1,10\nwest,0.2,20\neast,0.3,30\n"),
    (rig.two_intervals(), "level,test_position,phase_deg\n0.1,2,10\n0.2,2,20\n0.1,1,30\n"),
    (rig.two_intervals(), "standard,level,phase_deg\n0.2,0.1,10\n,0.2,20\n0.2,0.3,30\n"),
    (rig.triads(), "s1,s2,s3,tilt_deg\n0,20,40,10\n60,40,0,20\n20,40,60,30\n"),
    (rig.adjust(), "level,phase_deg\n5,10\n70,20\n5,30\n"),
]


@pytest.mark.parametrize(("block", "text"), LISTS)
def test_each_row_is_shown_and_logged_as_written_in_every_task(block, text, listing, load, logged):
    config = load(listing(block, text, order="listed", repeats=2))
    check_displayable(config, rig.monitor())
    header, *lines = (line.split(",") for line in text.split())
    rows = logged(config).to_dict("records")
    assert [row["list_row"] for row in rows] == [1, 2, 3] * 2
    for row, cells in zip(rows, lines * 2, strict=True):
        for name, cell in zip(header, cells, strict=True):
            assert str(row[name]).removesuffix(".0") == (cell or "nan")
        trial = config.logged_trial(row, 1)
        for shown in itertools.chain(*trial.intervals):
            assert getattr(shown.stimulus, header[-1]) == float(cells[-1])
        assert row.get("signal", 1) == (row.get("level") != 0)


def test_a_list_is_shuffled_and_what_it_leaves_open_is_balanced(listing, load):
    levels = [round(0.05 + 0.003 * n, 3) for n in range(100)] * 2
    rows = planned(load(listing(rig.two_intervals(), "level\n" + "\n".join(map(str, levels)))))
    assert sorted(row["level"] for row in rows) == sorted(levels)
    assert [row["list_row"] for row in rows] != list(range(1, 201))
    assert Counter(row["test_position"] for row in rows) == {1: 100, 2: 100}


@pytest.mark.parametrize(
    ("rows", "changes"), [(2, {"repeats": 200}), (400, {"order": "listed"})], ids=["short", "fixed"]
)
def test_one_row_of_a_list_does_not_give_away_the_interval_of_the_next(
    rows, changes, listing, load
):
    config = load(listing(rig.two_intervals(), "level\n" + "0.1\n" * rows, **changes))
    order = [row["test_position"] for row in planned(config)]
    assert order.count(1) == 200
    assert 80 < sum(a != b for a, b in zip(order[::2], order[1::2], strict=True)) < 130


def test_a_list_names_its_conditions_and_an_adaptive_rule_gives_the_levels(listing, load, tmp_path):
    text = "condition,phase_deg,note_item\n"
    text += "".join(f"{'ab'[n % 3 > 0]},{n},x{n}\n" for n in range(600))
    adaptive = {"adaptive": {"method": "quest"}, "levels": {"from": 0.02, "to": 0.4, "step": 0.02}}
    config = load(listing(rig.two_intervals(), text, **adaptive))
    session = record_simulated(config, subject="01", data=tmp_path / "d", seed=1)
    fits = {group["condition"]: fit for group, fit in fit_psychometric(session)}
    assert {name: fit.n_trials for name, fit in fits.items()} == {"a": 200, "b": 400}
    assert fits["b"].threshold.value == pytest.approx(0.095, rel=0.4)
    page = analyse(session).path.read_text("utf-8")
    assert "the list “list.csv”, which gave the condition and phase" in page


def test_the_list_is_stored_and_only_a_changed_one_does_not_resume(listing, load, tmp_path):
    text = "level,phase_deg\n0,10\n0.1,20\n0.25,30\n0.5,40\n"

    def run(text):
        config = load(listing(rig.yes_no(), text), sitting_limit_min=1e-6)
        return rig.record_on(rig.FakeDisplay(), config, tmp_path / "d").folder

    session = run(text)
    with pytest.raises(InputError, match=r"file_hashes\.list\.csv"):
        run(text.replace("40", "41"))
    for _ in range(3):
        assert run("\ufeff" + text.replace(",", ";").replace("\n", "\r\n")) == session
    assert sorted(row["list_row"] for row in rig.rows(session)) == list("1234")
    sidecar = json.loads(next(session.rglob("*_events.json")).read_text("utf-8"))
    stored = next(each["trial_lists"] for each in sidecar.values() if "trial_lists" in each)
    assert stored == {"list.csv": text.replace(",", "\t").split("\n")[:-1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alternative,level\nwest,0.1\nwset,0.2\n", "line 3: alternative cannot be wset"),
        ("level,sd_deg\n0.1,1\n0.2,-1\n", "line 3: sd_deg: "),
        ("level,sd_deg\n0.1,1\n0.2,o.5\n", "line 3: sd_deg is 'o.5', not a number"),
        ("level,sd_dge\n0.1,1\n", 'unknown column sd_dge; did you mean "sd_deg"'),
        ("level,remark\n0.1,x\n", "call it note_remark if it sets nothing"),
        ("level,contrast\n0.1,1\n", "contrast is set by the level"),
        ("level,test_position\n0.1,1\n", "this task has no test_position"),
        ("level,sd_deg\n0.1,1\n,1\n", "line 3: it has no level"),
        ("level,condition\n0.1,near\n0.2,Near\n", "line 3: Near and near would be two"),
        ("0.1,1\n0.2,1\n", "has no header"),
        ("level\n", "has 0 rows"),
        ("level\n" + "0.1\n" * 100_001, "has 100,001 rows"),
    ],
    ids=range(12),
)
def test_a_bad_list_is_refused_with_its_line(text, message, listing, refusal):
    assert message in refusal(listing(rig.choice(), text))


def test_check_tries_few_trials_of_a_list_but_each_row_at_the_highest_level(listing, load, refusal):
    text = "pedestal\n" + "".join(f"{n / 200}\n" for n in range(100))
    adaptive = {"adaptive": {"method": "quest"}, "levels": {"from": 0.02, "to": 0.4, "step": 0.02}}
    config = load(listing(rig.two_intervals(), text, **adaptive))
    assert len(config.blocks[0].listed.covering(0)) < 400
    assert "line 102: " in refusal(listing(rig.two_intervals(), text + "0.61\n", **adaptive))


def test_every_duration_among_a_long_lists_levels_must_be_whole_frames(listing, load, monkeypatch):
    monkeypatch.setattr("psybooth.experiments.design.trial_list.MOST_TRIED", 3)
    text = "level,phase_deg\n" + "".join(f"{x},{n}\n" for n, x in enumerate([50, 75, 50, 50, 100]))
    block = rig.classify(vary="timing.stimulus_ms", timing={"gap_ms": 0})
    with pytest.raises(InputError, match=r"line 3: stimulus_ms of 75 would last"):
        check_displayable(load(listing(block, text)), rig.monitor())


def test_a_row_that_the_monitor_cannot_show_is_named(listing, load):
    text = "level,frequency_cpd\n" + "".join(f"0.1,{1 + n / 1000}\n" for n in range(900))
    config = load(listing(rig.two_intervals(), text.replace("1.457", "40")))
    with pytest.raises(InputError, match=r"list\.csv, line 459: 40 cycles/deg"):
        check_displayable(config, rig.monitor())


def condition_names(config):
    return {config.condition_name(number, 0) for number in range(1, len(config.blocks) + 1)}


def test_blocks_are_pooled_only_where_a_condition_has_the_same_share_of_trials(load):
    def block(*weights):
        pairs = zip(TILTS, weights, strict=True)
        return rig.yes_no(conditions=[each | {"weight": weight} for each, weight in pairs])

    assert len(condition_names(load(block(4, 1), block(1, 1), block(1, 4)))) == 3
    assert len(condition_names(load(block(4, 1), block(8, 2)))) == 1
    assert len(condition_names(load(block(1, 1), block(2, 2)))) == 1


@pytest.mark.parametrize(
    ("first", "second", "pooled"),
    [([1, 2], [2, 1, 1], True), ([1, 2], [1, 8], False), (range(20), range(30, 50), True)],
)
def test_lists_are_pooled_unless_a_factor_differs(first, second, pooled, listing, load, tmp_path):
    texts = ["level,phase_deg\n" + "".join(f"0.1,{n}\n" for n in each) for each in (first, second)]
    block = listing(rig.two_intervals(), texts[0])
    (tmp_path / "other.csv").write_text(texts[1], "utf-8")
    assert len(condition_names(load(block, block | {"trials": "other.csv"}))) == 2 - pooled


def test_a_lexical_decision_shows_each_word_as_written(listing, load, logged):
    words = ["TRUE", "false", "NA", "007", "1.50", "null"]
    text = "letter,alternative\n" + "".join(f"{w},{'ab'[n % 2]}\n" for n, w in enumerate(words))
    letter = {"kind": "shape", "shape": "letter"}
    named = {"alternatives": [{"name": "a"}, {"name": "b"}], "keys": {"a": "a", "b": "b"}}
    config = load(listing(rig.choice(stimulus=letter), text, levels=[0.5], order="listed", **named))
    rows = logged(config).to_dict("records")
    assert [row["letter"] for row in rows] == words
    assert [config.logged_trial(row, 1).intervals[0][0].stimulus.letter for row in rows] == words


def test_a_listed_contrast_is_logged_as_the_target_had_it_and_not_as_the_blank(listing, load):
    block = rig.two_intervals(stimulus=rig.GABOR | {"contrast": 0.2}, vary="timing.stimulus_ms")
    block = listing(block, "contrast\n0.1\n0.3\n", levels=[50, 100], repeats=8)
    rows = planned(load(block | {"timing": {"gap_ms": 0}}))
    assert {(row["list_row"], row["contrast"]) for row in rows} == {(1, 0.1), (2, 0.3)}


def test_a_distinct_draw_leaves_out_the_listed_value(listing, load):
    letter = {"kind": "shape", "shape": "letter", "letter": "A"}
    other = letter | {"contrast": 0.5, "letter": {"one_of": ["A", "B", "C"], "distinct": True}}
    block = rig.yes_no(stimulus=letter, after={"mask": {"stimulus": other, "duration_ms": 50}})
    rows = planned(load(listing(block, "letter\nA\nB\n", levels=[0.5], repeats=15)))
    assert len({(row["letter"], row["mask.letter"]) for row in rows}) == 4


def test_a_row_between_the_extremes_with_more_signal_than_elements_is_refused(listing, refusal):
    dot = {"kind": "shape", "shape": "disc", "size_deg": 0.2, "contrast": 0.8}
    layout = {"kind": "scatter", "size_deg": 6, "min_spacing_deg": 0}
    stimulus = {"kind": "array", "layout": layout, "element": dot, "signal": {}}
    rows = [f"{n + 1},{n + 2 if n == 301 else n}\n" for n in range(1, 900)]
    block = rig.classify(stimulus=stimulus, vary="count")
    assert "line 302: " in refusal(listing(block, "level,signal.count\n" + "".join(rows)))


@pytest.mark.parametrize("word", ["WWWWW", "aai漢"])
def test_check_draws_few_of_many_words_but_the_widest_and_every_letter(word, listing, load):
    words = ["".join(each) for each in itertools.product("ailmnW", repeat=4)]
    words.insert(601, word)
    letter = {"kind": "shape", "shape": "letter", "size_deg": 2}
    text = "level,letter\n" + "".join(f"0.5,{each}\n" for each in words)
    config = load(listing(rig.two_intervals(stimulus=letter), text))
    (block,) = config.blocks
    rows = {fields["list_row"] for fields, _ in block.covering_rows(block.variants[0])}
    assert 602 in rows and len(rows) < 320


def test_levels_that_a_list_would_override_are_refused(listing, refusal):
    block = listing(rig.choice(), "level\n0.1\n0.2\n", levels=[0.3, 0.4])
    assert "list.csv gives the levels" in refusal(block)


@pytest.mark.parametrize("block", [rig.yes_no(), rig.rating()])
def test_a_list_sets_the_share_of_signals(block, listing, load, refusal):
    text = "level\n0.1\n0\n0\n0\n"
    assert load(listing(block, text)).resolved()["blocks"][0]["signal_probability"] == 0.25
    assert "a signal in 25% of" in refusal(listing(block, text, signal_probability=0.5))
    assert "needs signal rows and noise rows" in refusal(listing(block, "level\n0.1\n0.2\n"))


@pytest.mark.parametrize("order", ["shuffled", "listed"])
def test_each_rows_repeats_are_in_balance(order, listing, load):
    block = listing(rig.two_intervals(), "level\n0.1\n0.2\n0.3\n", repeats=10, order=order)
    counts = Counter((row["list_row"], row["test_position"]) for row in planned(load(block)))
    assert [*counts.values()] == [5] * 6


def test_lists_with_other_shares_of_their_conditions_do_not_pool(listing, load):
    def shared(valid, invalid):
        rows = "valid,0.1\n" * valid + "invalid,0.1\n" * invalid
        (block,) = load(listing(rig.two_intervals(), "condition,level\n" + rows)).blocks
        return block.presentation(block.variants[0])

    assert shared(20, 20) == shared(21, 19) != shared(32, 8) != shared(8, 32)


def test_the_methods_give_each_conditions_share_of_signals(listing, load, tmp_path):
    rows = "rare,0.1\n" + "rare,0\n" * 4 + "usual,0.1\n" * 4 + "usual,0\n"
    config = load(listing(rig.yes_no(), "condition,level\n" + rows))
    (report,) = analyse(record_simulated(config, subject="01", data=tmp_path / "data")).reports
    text = json.dumps(report.results, ensure_ascii=False)
    assert "20% in “rare”" in text and "80% in “usual”" in text
