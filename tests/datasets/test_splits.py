from pathlib import Path

import pytest

from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.splits import Pooling, choose_pool, find_split
from support.datasets import conversations, write_dataset
from support.harnesses import write_harness


@pytest.fixture
def ten(tmp_path):
    return open_dataset(str(write_dataset(tmp_path / "ten", conversations(10))))


def test_the_default_split_is_by_conversation_and_by_seed(ten):
    split, again, other = (find_split(ten, Pooling(split="default", seed=seed)) for seed in (None, 0, 1))
    assert [len(split.train), len(split.dev), len(split.eval)] == [6, 2, 2]
    assert sorted(split.train + split.dev + split.eval) == [key.task_id for key in ten.keys]
    assert split == again != other


def test_a_self_declared_split_says_so(ten):
    side = choose_pool(ten, Pooling(split="default", side="eval"))
    assert side.held_out
    assert "self-declared split (seed 0), not an official one" in side.notes[0]


def test_a_random_sample_is_drawn_by_seed_from_the_train_pool(ten):
    first, again, other = (choose_pool(ten, Pooling(sampling="random_3", seed=seed)).tasks for seed in (1, 1, 2))
    assert first == again != other
    assert len(set(first)) == 3
    drawn = choose_pool(ten, Pooling(split="default", sampling="random_6")).tasks
    assert sorted(drawn) == list(find_split(ten, Pooling(split="default")).train)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.yaml", "dev: [c1]\neval: [ours/c0]"),
        ("s.json", '{"format": 1, "dev": ["c1"], "eval": ["c0"]}'),
        ("s.toml", 'dev = ["c1"]\neval = ["c0"]'),
    ],
)
def test_what_a_split_file_leaves_out_is_the_train_pool(ten, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    split = find_split(ten, Pooling(split="file", split_file=tmp_path / name))
    assert (len(split.train), split.dev, split.eval) == (8, ("ours/c1",), ("ours/c0",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train: [c0, c1]\neval: [ours/c1]", "overlap in c1"),
        ("eval: [c33]", "s.yaml: Unknown task 'c33'. Did you mean 'c3'?"),
        ("dev: [c0]\nevall: [c3]", "line 2: unknown key 'evall'. Did you mean 'eval'?"),
        ("eval: [c0]", "would study ours/c3, which the dataset holds out"),
        ("{}", "names no conversation"),
    ],
)
def test_a_bad_split_file_is_refused(cli, ours, text, message):
    Path("s.yaml").write_text(text)
    assert message in cli("run", "--dataset", ours, "--split-file", "s.yaml", exit_code=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--side eval", "nothing is held out"),
        ("--split official", "nothing is held out"),
        ("--split default --side dev", "dev pool of this split is empty"),
        ("--split oficial", "Did you mean 'official'?"),
        ("--split file", "--split-file"),
        ("--split default --split-file s.yaml", "go together"),
        ("--sampling randon_2", "Did you mean 'random_N'?"),
        ("--sampling random_0", "out of range"),
        ("--sampling random_3", "more than the 2"),
        ("--sampling below_50", "out of range"),
        ("--sampling below_0.5", "needs earlier rewards"),
        ("--rounds 2", "--improver search"),
        ("--improver search", "--rounds N"),
        ("--rounds 1 --improver serch", "Did you mean 'search'?"),
        ("--rounds 1 --improver search --split default --side eval", "--from-run"),
        ("--split default --side eval --sampling random_1", "--sampling all"),
        ("--force", "--side eval"),
        ("--from-run r --set top_k=1", "as it is"),
        ("--from-run r", "not a run folder"),
        ("--run-id a/b", "cannot be a run id"),
        ("--dataset ours --tasks c3", "not in the train pool"),
        ("--dataset ours --questions c3/0", "not in the train pool"),
        ("--dataset ours --split default", "would mix its pools"),
    ],
)
def test_flags_that_do_not_fit_are_refused(cli, ours, flags, message):
    assert message in cli("run", "--dataset", "sample", *flags.split(), exit_code=2).stderr
    assert not Path("runs").exists()


def test_the_defaults_spelt_out_are_a_plain_run(cli):
    declining = write_harness("h", "save(dict.fromkeys(range(20), 'Not mentioned'))")
    spelt_out = ("--rounds", 0, "--improver", "none", "--split", "declared", "--side", "train", "--sampling", "all")
    flags = ("--harness", declining, "--sandbox", "none", "--dataset", "sample", "--run-id", "r")
    report = cli("run", *flags, *spelt_out, "--json").json
    assert (len(report["tasks"]), report["rounds"], report["side"]) == (2, [], None)
    assert cli("run", *flags, "--resume", "--json").json == report
