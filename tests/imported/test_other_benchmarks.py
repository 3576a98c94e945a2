"""Other people's results on LongMemEval and BEAM."""

import json
from dataclasses import replace

import pytest

from benchseal.datasets import pins
from benchseal.datasets.dataset import keys_at_hand, open_dataset
from benchseal.imported import files
from benchseal.imported.reading import other_benchmarks
from benchseal.model import Conversation
from support.result_files import as_lines, as_table, save

LONGMEMEVAL, BEAM = open_dataset("sample-longmemeval"), open_dataset("sample-beam")
GOLDS = [key.golds[0] for key in LONGMEMEVAL.keys]
HYPOTHESES = [
    {"question_id": gold.source_id, "hypothesis": "no idea" if n % 2 else gold.answer} for n, gold in enumerate(GOLDS)
]
LABELLED = [row | {"autoeval_label": {"model": "a-judge", "label": n < 5}} for n, row in enumerate(HYPOTHESES)]


@pytest.fixture
def verify(cli):
    return lambda dataset, *arguments, **options: cli("verify", *arguments, "--dataset", dataset.ref.name, **options)


def beam_files(**added):
    """The authors' format: each chat's questions file, with more fields in every question."""
    for path in BEAM.path.glob("*/probing_questions/*.json"):
        abilities = json.loads(path.read_bytes())
        for name, rows in abilities.items():
            abilities[name] = [row | {field: value(name) for field, value in added.items()} for row in rows]
        save(f"out/{path.parts[-3]}/ours.json", abilities)
    return "out"


@pytest.mark.parametrize(
    ("name", "content", "accuracy"),
    [
        ("r.jsonl", as_lines(HYPOTHESES), None),
        ("r.jsonl.eval-results-gpt-4o", as_lines(LABELLED), 5 / 8),
        ("r.csv", as_table(HYPOTHESES), None),
        ("r.json", {row["question_id"]: row["hypothesis"] for row in HYPOTHESES}, None),
    ],
    ids=["hypotheses", "labelled", "table", "map"],
)
def test_longmemeval_results_align_by_its_own_ids(verify, name, content, accuracy):
    report = verify(LONGMEMEVAL, save(name, content), "--json").json
    assert (report["rows"]["aligned"], report["aligned_by"], report["findings"]) == (8, "id", [])
    assert [task["reward"] for task in report["tasks"].values()][:4] == [1, 0, 1, 0]
    assert (report["claimed"]["stored_accuracy"], report["headline"]["value"]) == (accuracy, None)


def test_the_question_counts_where_a_row_has_an_id_too(verify):
    rows = [row | {"question": gold.question} for row, gold in zip(HYPOTHESES, GOLDS[::-1], strict=True)]
    report = verify(LONGMEMEVAL, save("r.json", rows), "--json").json
    assert (report["aligned_by"], report["tasks"]["sample-longmemeval/a1f0"]["reward"]) == ("question text", 0)


def test_a_claim_may_be_the_mean_of_the_types_but_never_f1(verify):
    path = save("r.jsonl", as_lines(LABELLED))
    report = verify(LONGMEMEVAL, path, "--json").json
    (by_type,) = report["claimed"]["other_accuracies"].values()
    assert by_type == pytest.approx(4 / 6)
    assert "as a mean of the categories" in verify(LONGMEMEVAL, path, "--claim", "66.7%").stdout
    verify(LONGMEMEVAL, path, "--claim", f"{report['question_micro_mean']:.4f}", exit_code=1)


def test_a_claim_with_no_verdicts_is_neither_upheld_nor_refuted(verify):
    said = verify(LONGMEMEVAL, save("r.jsonl", as_lines(HYPOTHESES)), "--claim", "90%", exit_code=1).stdout
    assert "cannot be verified: a judge scores" in said
    assert "claim-mismatch" not in said and "No findings" not in said


def test_beams_own_files_are_one_result_and_its_golds_are_no_predictions(verify):
    assert "no predictions" in verify(BEAM, beam_files(), "--json", exit_code=1).json["unscored"]
    report = verify(BEAM, beam_files(llm_response=lambda _: "No idea."), "--json").json
    assert (report["complete"], report["fields"]["prediction"], report["findings"]) == (True, "llm_response", [])
    assert report["fields"]["also_plausible"] == []


def test_beams_scores_are_partial_credit_and_an_ordering_goes_by_its_tau(verify):
    folder = beam_files(
        llm_response=lambda _: "No idea.",
        llm_judge_responses=lambda _: [{"score": 1}, {"score": 0}],
        judgment=lambda _: "PASS",
        llm_judge_score=lambda _: 0.75,
        tau_norm=lambda ability: 0.25 if ability == "event_ordering" else None,
    )
    claimed = verify(BEAM, folder, "--json").json["claimed"]
    assert claimed["stored_accuracy"] == pytest.approx(0.7)
    assert claimed["other_accuracies"] == {"with half credit or more as a pass": 1, "without 'tau_norm'": 0.75}


@pytest.mark.parametrize("is_downloaded", [False, True])
def test_a_file_of_another_benchmark_is_told_which(cli, sample, monkeypatch, tmp_path, is_downloaded):
    monkeypatch.setenv("HG_LOCOMO_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(files, "open_questions", lambda _: sample if is_downloaded else pytest.fail("a download"))
    if is_downloaded:
        save("data/raw/locomo10.json", [])
    assert "longmemeval-s" in cli("verify", save("r.jsonl", as_lines(LABELLED)), exit_code=2).stderr
    assert "beam-100k" in cli("judge", beam_files(), "--judge-model", "mock", exit_code=2).stderr


@pytest.mark.parametrize("is_at_hand", [False, True])
def test_copied_golds_are_not_alleged_without_the_conversation(verify, monkeypatch, is_at_hand):
    keys = tuple(replace(key, load=lambda: Conversation((), ())) for key in BEAM.keys)
    monkeypatch.setattr(files, "open_questions", lambda _: replace(BEAM, keys=keys, questions_only=not is_at_hand))
    rows = [{"question": gold.question, "prediction": gold.answer} for key in keys for gold in key.golds]
    assert ("gold-matches" in verify(BEAM, save("r.json", rows)).stdout) == is_at_hand


def test_a_few_questions_tell_the_benchmark_where_its_data_is_at_hand(cli, sample, monkeypatch):
    monkeypatch.setattr(files, "open_questions", lambda _: sample)
    monkeypatch.setattr(other_benchmarks, "keys_at_hand", lambda name: BEAM.keys if name == "beam-1m" else ())
    path = save("r.json", [{"question": BEAM.keys[0].golds[0].question, "ai_answer": "Some answer.", "score": 1}])
    assert "looks like results on the benchmark 'beam'" in cli("verify", path, exit_code=2).stderr


def test_looking_for_a_datasets_questions_downloads_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("BENCHSEAL_DATA", str(tmp_path))
    monkeypatch.setattr(pins, "fetched", lambda *_: pytest.fail("a download"))
    monkeypatch.setattr(pins, "download", lambda *_: pytest.fail("a download"))
    assert keys_at_hand("beam-100k") == keys_at_hand("longmemeval-oracle") == ()
    assert keys_at_hand("sample-beam") == BEAM.keys
