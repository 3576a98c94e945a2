"""Files that are easy to read wrongly, or to accuse wrongly."""

import pytest

from benchseal.imported.matching import columns
from support.result_files import as_lines, as_table, grouped, renamed, save, true_mean


def codes(report):
    return [finding["code"] for finding in report["findings"]]


@pytest.mark.parametrize(
    "names", [("question", "prediction", "category"), ("Frage", "Antwort"), ("question", "answer")]
)
@pytest.mark.parametrize("title", ["", "Our results,,\n"])
def test_unknown_first_rows_are_not_taken_for_the_header(verify, rows, names, title):
    rows = [rows[0] | {"question": text, "prediction": "Gone"} for text in ("Saë Bénî", "Hello")] + rows
    table = as_table(renamed(rows, **dict(zip(("question", "prediction", "category"), names, strict=False))))
    report = verify(save("r.csv", title + table), "--json").json
    assert (report["fields"]["question"], report["fields"]["prediction"]) == names[:2]
    assert report["rows"] == {"read": 42, "aligned": 40, "unaligned": 2}


def test_an_unknown_first_row_is_kept_where_there_is_no_header(verify, rows):
    table = as_table([rows[0] | {"question": "Hello"}, *rows]).partition("\n")[2]
    assert verify(save("r.csv", table)).json["rows"] == {"read": 41, "aligned": 40, "unaligned": 1}


@pytest.mark.parametrize(
    ("nest", "names"),
    [("responses.", ["full_context", "recent_10", "semantic_5", "no_memory"]), ("", ["full_context", "semantic_5"])],
)
def test_several_systems_in_one_row_are_all_named(verify, sample, rows, nest, names):
    answers = [
        {n: "I cannot tell." if n in names[1::2] and nest else r["prediction"] + " ." * len(n) for n in names}
        for r in rows
    ]
    rows = [{"query": r["question"]} | ({"responses": a} if nest else a) for r, a in zip(rows, answers, strict=True)]
    error = verify(path := save("r.json", rows), exit_code=2).stderr
    assert all(f"'{nest}{name}'" in error for name in names)
    chosen = verify(path, "--prediction-field", f"{nest}full_context").json
    assert chosen["question_micro_mean"] == pytest.approx(true_mean(sample))


@pytest.mark.parametrize("filled", [1, 2, 39])
def test_no_pattern_of_blanks_hides_the_predictions(verify, rows, monkeypatch, filled):
    monkeypatch.setattr(columns, "_SAMPLED_ROWS", 10)
    rows = [row | {"prediction": row["prediction"] if n % 5 and n <= filled else ""} for n, row in enumerate(rows)]
    assert verify(save("r.csv", as_table(rows))).json["fields"]["prediction"] == "prediction"


@pytest.mark.parametrize("form", ["<think>Let me look at my notes.</think>\n{}", "Let me look at my notes.</think>{}"])
def test_reasoning_is_scored_and_reported_with_the_score_without_it(verify, rows, form):
    clean = verify(save("r.json", rows)).json["answerable"]["mean"]
    report = verify(save("r.json", [row | {"prediction": form.format(row["prediction"])} for row in rows])).json
    assert codes(report) == ["reasoning-in-answers"]
    assert report["answerable"]["mean"] < clean
    assert (
        f"{report['answerable']['mean']:.3f} as they are, and {clean:.3f} without" in report["findings"][0]["message"]
    )


def test_a_tag_in_code_is_no_reasoning(verify, rows):
    assert codes(verify(save("r.json", [rows[0] | {"prediction": "Use `<reason>`."}, *rows[1:]])).json) == []


@pytest.mark.parametrize("form", ["conv-1-q{:03}", "conv-1/{}", "sample/conv-1/{}", "CONV-1_qa{}"])
def test_ids_alone_count_only_when_trusted(cli, verify, rows, form):
    path = save("r.jsonl", as_lines({"id": form.format(n), "answer": rows[n]["gold"]} for n in (0, 1, 3)))
    said = cli("verify", path, "--dataset", "sample", exit_code=1).stdout
    assert "--trust-ids" in said and "No findings" not in said
    assert verify(path, "--trust-ids").json["answerable"] == {"questions": 3, "mean": 1}


def test_a_position_in_a_list_is_no_categorys_number(verify, rows):
    names = {"4": "single-hop", "1": "multi-hop", "5": "adversarial", "3": "open-domain", "2": "temporal"}
    parts = grouped(rows, "category")
    listed = [{"name": name, "total": len(parts[number])} for number, name in names.items()]
    assert (
        codes(verify(save("r.json", {"categories": [*names.values()], "by_category": listed, "rows": rows})).json) == []
    )
    wrong = [{"category": 1, "name": "single-hop"}]
    assert codes(verify(save("r.json", {"by_category": wrong, "rows": rows})).json) == ["category-names"]


def test_rows_without_a_verdict_are_named_beside_the_accuracy(cli, rows):
    path = save("r.json", [row | {"correct": row["correct"] or "n/a"} for row in rows])
    said = cli("verify", path, "--dataset", "sample", "--claim", "100%").stdout
    assert "But only 26 of those have a verdict" in " ".join(said.split())
