import csv
import gzip
import json

import pytest

from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from support.result_files import as_lines, as_table, grouped, renamed, save, true_mean


def each(shape):
    return lambda rows: [shape(row) for row in rows]


def columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def with_fields(**fields):
    return each(lambda row: {name: value.format(**row) for name, value in fields.items()} | row)


JSON_LAYOUTS = {
    "reversed": lambda rows: rows[::-1],
    "wrapped deep": lambda rows: {"a": [{"b": {"c": rows}}], "config": {"question": "a setting"}},
    "by conversation": lambda rows: grouped(rows, "conversation"),
    "by category": lambda rows: {"categories": grouped(rows, "category")},
    "by id": lambda rows: {f"q{number}": row for number, row in enumerate(rows)},
    "by number": lambda rows: dict(enumerate(rows)),
    "by question": lambda rows: {row.pop("question"): row for row in rows},
    "question to answer": lambda rows: {row["question"]: row["prediction"] for row in rows},
    "columns": columns,
    "nested columns": lambda rows: {"q": columns(rows)["question"], "model": {"out": columns(rows)["prediction"]}},
    "pandas columns": lambda rows: {name: dict(enumerate(cells)) for name, cells in columns(rows).items()},
    "pandas split": lambda rows: {"columns": list(rows[0]), "data": [list(row.values()) for row in rows]},
    "arrays with a header": lambda rows: [list(rows[0]), *(list(row.values()) for row in rows)],
    "bare arrays": each(lambda row: list(row.values())),
    "answer is the prediction": lambda rows: renamed(rows, question="question", prediction="answer", gold="label"),
    "answer is the gold": lambda rows: renamed(rows, question="query", gold="answer", prediction="output"),
    "answer alone": lambda rows: renamed(rows, question="q", prediction="answer"),
    "meaningless names": lambda rows: renamed(rows, gold="x", prediction="y", question="z"),
    "another language": lambda rows: renamed(rows, question="问题", gold="标准答案", prediction="回答"),
    "camel case": lambda rows: renamed(rows, question="questionText", gold="groundTruth", prediction="modelAnswer"),
    "nested question": each(
        lambda row: {"doc": {"question": row["question"], "answer": row["gold"]}, "resps": [[row["prediction"]]]}
    ),
    "text everywhere": each(
        lambda row: {
            "question": {"text": row["question"]},
            "answer": {"text": row["prediction"]},
            "retrieved": [{"text": "Hello?"}, {"text": row["gold"]}],
        }
    ),
    "question in each step": each(
        lambda row: {
            "search": {"question": row["question"], "k": 5},
            "reply": {"question": row["question"], "text": row["prediction"]},
        }
    ),
    "question in a list": each(lambda row: {"inputs": [row["question"]], "outputs": [row["prediction"]]}),
    "chat": each(
        lambda row: {
            "messages": [
                {"role": "user", "content": f"Context: some.\n\nQuestion: {row['question']}\nShort answer:"},
                {"role": "assistant", "content": row["prediction"]},
            ]
        }
    ),
    "provider reply": each(
        lambda row: {
            "input": row["question"],
            "response": {"model": "m", "choices": [{"message": {"role": "assistant", "content": row["prediction"]}}]},
        }
    ),
    "distracting fields": with_fields(
        context="It was {gold}.",
        judge_response="The generated answer matches {gold}",
        answer_strategy="direct",
        generated_at="2024-03-11",
        search_query="{question}",
        prompt="Question: {question}",
    ),
    "long lists": each(lambda row: row | {"hits": [{"text": row["gold"], "score": 0.5}] * 100, "vector": [0.1] * 99}),
    "failures listed again": lambda rows: {"failures": [row for row in rows if not row["correct"]], "all": rows},
    "steps apart": lambda rows: {
        "search": renamed(rows, question="question", category="category"),
        "replies": renamed(rows, question="question", prediction="prediction"),
    },
    "other case and spacing": each(lambda row: row | {"question": f" {row['question'].upper().rstrip('?')}\n"}),
    "not a number": each(lambda row: row | {"latency": float("nan")}),
}

FILES = {
    "lines.jsonl": as_lines,
    "lines.json": lambda rows: "\n" + as_lines(rows).replace("}\n", "}\r\n\r\n"),
    "joined.json": lambda rows: "".join(json.dumps(row, indent=2) for row in rows),
    "packed.jsonl.gz": lambda rows: gzip.compress(as_lines(rows).encode()),
    "no-suffix": lambda rows: gzip.compress(as_table(rows).encode()),
    "mark.json": lambda rows: json.dumps(rows, ensure_ascii=False).encode("utf-8-sig"),
    "wide.json": lambda rows: json.dumps(rows, ensure_ascii=False).encode("utf-16"),
    "plain.csv": as_table,
    "TABS.TSV": lambda rows: as_table(rows, "\t").encode("utf-16"),
    "semicolons.csv": lambda rows: "sep=;\r\n" + as_table(rows, ";", quoting=csv.QUOTE_ALL),
    "title.csv": lambda rows: "Our results,,\n,,\n\n" + as_table(rows) + ",,,\n\nTotal\n",
    "mac.csv": lambda rows: as_table(rows, lineterminator="\n").replace("\n", "\r"),
    "no-header.csv": lambda rows: as_table(rows).partition("\n")[2],
    "concatenated.csv": lambda rows: as_table(rows[:20]) + as_table(rows[20:]),
    "western.csv": lambda rows: as_table([row | {"note": "é"} for row in rows]).encode("cp1252", "ignore"),
    "huge-cell.csv": lambda rows: as_table([{"context": "x" * 200_000 * (row is rows[0])} | row for row in rows]),
}


def assert_read_whole(report, mean):
    assert report["rows"] == {"read": 40, "aligned": 40, "unaligned": 0}
    assert report["question_micro_mean"] == pytest.approx(mean)
    assert report["findings"] == []


@pytest.mark.parametrize("layout", JSON_LAYOUTS)
def test_every_json_layout_gives_the_same_score(verify, sample, rows, layout):
    assert_read_whole(verify(save("results.json", JSON_LAYOUTS[layout](rows))).json, true_mean(sample))


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_score(verify, sample, rows, name):
    if name == "western.csv":
        rows = [row | {"prediction": row["prediction"].replace("🙂", "€")} for row in rows]
    assert_read_whole(verify(save(name, FILES[name](rows))).json, true_mean(sample))


def test_a_tsv_joined_by_hand_keeps_its_quotes(verify, sample, rows):
    lines = (f"{row['question']}\t{' '.join(row['prediction'].split())}\n" for row in rows)
    assert_read_whole(verify(save("r.tsv", "question\tanswer\n" + "".join(lines))).json, true_mean(sample))


def test_harbor_suffixes_align_and_letters_count_only_when_declared(verify, sample):
    asked = [LOCOMO.wording(key, gold, "harbor") for key in sample.keys for gold in key.golds]
    letters = ["(a)" if "(a) Not mentioned" in question else "(b)" for question in asked]
    path = save("r.json", [{"question": q, "prediction": a} for q, a in zip(asked, letters, strict=True)])
    unknown, harbor = verify(path).json, verify(path, "--presentation", "harbor").json
    assert (unknown["metric"], unknown["categories"]["adversarial"]["mean"]) == (
        "sample.unknown.question_micro_mean.v1",
        0,
    )
    assert (harbor["presentation"], harbor["categories"]["adversarial"]) == ("harbor", {"questions": 8, "mean": 1})


def test_one_file_for_each_conversation_is_one_result(verify, sample, rows):
    paths = [save(f"out/{name}.json", part) for name, part in grouped(rows, "conversation").items()]
    assert_read_whole(verify(*paths).json, true_mean(sample))
    save("out/config.json", {"top_k": 5})
    save("out/dataset.json", sample.path.read_bytes())
    assert_read_whole(verify("out").json, true_mean(sample))


def test_independent_files_are_reported_apart_in_one_document(verify, sample, rows):
    silent = [row | {"prediction": "no idea"} for row in rows]
    results = verify(save("a/r.json", rows), save("b/r.json", silent)).json["results"]
    assert [(result["subject"], result["question_micro_mean"]) for result in results] == [
        ("a/r.json", pytest.approx(true_mean(sample))),
        ("b/r.json", 0),
    ]


def test_two_folders_of_parts_are_two_results(verify, rows):
    for folder in "ab":
        for name, part in grouped(rows, "conversation").items():
            save(f"{folder}/{name}/r.json", part)
    results = verify("a", "b").json["results"]
    assert [(result["subject"], result["rows"]["aligned"]) for result in results] == [("a", 40), ("b", 40)]


def test_two_equally_plausible_fields_are_both_named_with_the_flag(verify, sample, rows):
    path = save("r.json", [{"question": r["question"], "a_pred": r["prediction"], "b_pred": "no idea"} for r in rows])
    error = verify(path, exit_code=2).stderr
    assert all(part in error for part in ("a_pred", "b_pred", "--prediction-field"))
    assert_read_whole(verify(path, "--prediction-field", "a_pred").json, true_mean(sample))
    assert "Did you mean 'a_pred'" in verify(path, "--prediction-field", "a_pre", exit_code=2).stderr


def test_a_less_plausible_field_is_named_too(cli, rows):
    path = save("r.json", [row | {"raw_response": f"Let me see. {row['prediction']}"} for row in rows])
    output = cli("verify", path, "--dataset", "sample").stdout
    assert "prediction in 'prediction'" in output
    assert "could also be in 'raw_response'. Choose with --prediction-field" in output


@pytest.mark.parametrize("label", ["system", "key1"])
def test_several_systems_in_one_file_are_not_mixed(verify, sample, rows, label):
    systems = {"theirs": [row | {"prediction": "no idea"} for row in rows], "ours": rows}
    flat = [row | {"system": name} for name, part in systems.items() for row in part]
    path = save("r.json", flat if label == "system" else systems)
    assert f"--where {label}=theirs" in verify(path, exit_code=2).stderr
    assert_read_whole(verify(path, "--where", f"{label}=ours").json, true_mean(sample))


def test_a_partial_file_has_both_means_and_no_official_one(verify, rows):
    report = verify(save("r.json", [row | {"prediction": row["gold"]} for row in rows[:4]])).json
    assert (report["complete"], report["question_micro_mean"], report["conversation_mean"]) == (False, None, None)
    assert report["answerable"] == {"questions": 4, "mean": 1}
    assert report["coverage"]["all_answerable"] == {"questions": 32, "mean": 4 / 32}


def test_near_matches_are_scored_only_when_accepted(verify, sample, rows):
    path = save("r.csv", as_table([row | {"question": row["question"].replace("Ines", "Agnes")} for row in rows]))
    changed = sum("Ines" in row["question"] for row in rows)
    report = verify(path).json
    assert (report["rows"]["unaligned"], len(report["near_matches"])) == (changed, changed)
    assert verify(path, "--accept-near").json["question_micro_mean"] == pytest.approx(true_mean(sample))


@pytest.mark.parametrize("extra", ["context", "x", "explanation"])
def test_a_file_without_predictions_gets_no_score_and_says_why(verify, sample, rows, extra):
    turns = {turn.id: turn.text for turn in sample.keys[0].conversation.turns}
    kept = renamed(rows[:20], question="question", gold="answer", correct="correct")
    for row, gold in zip(kept, sample.keys[0].golds, strict=True):
        row[extra] = " ".join(turns[turn] for turn in gold.evidence)
    report = verify(save("r.json", kept), exit_code=1).json
    assert (report["answerable"]["mean"], report["fields"]["prediction"]) == (None, None)
    assert "no predictions" in report["unscored"]
    assert report["claimed"]["stored_accuracy"] == pytest.approx(13 / 20)


@pytest.mark.parametrize("order", [1, -1])
def test_a_text_asked_in_two_categories_goes_by_the_rows_category(cli, locomo, order):
    golds = locomo.key("conv-30").golds[::order]
    rows = [
        {"question": gold.question, "kind": gold.category, "prediction": gold.answer or "Not mentioned"}
        for gold in golds
    ]
    scores = cli("verify", save("r.json", rows), "--json").json["tasks"]["locomo/conv-30"]["scores"]
    assert (scores["61"], scores["95"]) == (1, 1)
