"""A full-context pass over all of LoCoMo against the simulator, beside the floor client.

    python perf/full_context.py [--concurrency 256] [--faults]

The floor client has no sandbox, retries, record or scoring. There are targets for a concurrency of 32 and of 256.
"""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

from benchseal.datasets.dataset import open_dataset
from measuring import BENCHSEAL, PAIRS, Cost, check, check_median, measure, megabytes_in, simulator

_FLOOR_CLIENT = Path(__file__).with_name("floor_client.py")
MODEL = "gpt-4.1-mini"  # a name with a price, so that pricing is measured too
NAIVE = """
import json, os, urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

task = Path(os.environ["BENCHSEAL_TASK"])
conversation = (task / "conversation.md").read_text()

def answer(question):
    messages = [{"role": "user", "content": f"{conversation}\\n{question['question']}"}]
    body = json.dumps({"model": os.environ["BENCHSEAL_MODEL"], "messages": messages}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as reply:
        return question["index"], json.load(reply)["choices"][0]["message"]["content"]

with ThreadPoolExecutor(32) as pool:
    answers = dict(pool.map(answer, json.loads((task / "questions.json").read_text())))
Path(os.environ["BENCHSEAL_OUT"], "answers.json").write_text(json.dumps(answers))
"""


def show(name: str, cost: Cost, stats: dict[str, float]) -> float:
    cached = 100 * stats["cached_tokens"] / stats["prompt_tokens"]
    print(
        f"{name:12} {cost.seconds:5.1f} s wall ({stats['busy_seconds']:.1f} s calling)  {cost.cpu_seconds:4.1f} s CPU  "
        f"{cached:.2f}% cached  {cost.largest_mb:.0f} MB  "
        f"{stats['requests']:.0f} requests, {stats['peak_concurrency']:.0f} at once"
    )
    return cached


def run(name: str, harness: object, root: Path, concurrency: int, *faults: object) -> tuple[Cost, float]:
    flags = ["--harness", harness, "--model", MODEL, "--concurrency", concurrency, "--sandbox", "bwrap"]
    with simulator(*faults) as provider:
        cost = measure([*BENCHSEAL, "run", *flags, "--runs-root", root, "--run-id", name], provider.variables)
        return cost, show(name, cost, provider.stats())


def answers(run: Path) -> list[object]:
    return [json.loads(path.read_bytes()) for path in sorted(run.rglob("answers.json"))]


def run_floor(concurrency: int) -> Cost:
    with simulator() as provider:
        cost = measure([sys.executable, _FLOOR_CLIENT, open_dataset("locomo").path, provider.url, concurrency])
        show("floor", cost, provider.stats())
    return cost


def main(concurrency: int, faults: bool, root: Path) -> bool:
    pairs = [(run_floor(concurrency), *run(f"ours-{n}", "fullcontext", root, concurrency)) for n in range(PAIRS)]
    wall = [ours.seconds / floor.seconds for floor, ours, _ in pairs]
    met = [
        check_median("wall time, in floors", wall, at_most={32: 1.08, 256: 1.7}.get(concurrency, math.inf)),
        check("% cached", min(cached for *_, cached in pairs), at_least=98.9),
    ]
    if concurrency != 32:
        return all(met)
    (root / "source").mkdir()
    (root / "source/main.py").write_text(NAIVE)
    (root / "source/harness.toml").write_text('name = "naive"\nanswer = ["python3", "main.py"]')
    _, naive_cached = run("naive", root / "source", root, concurrency)
    met += [
        check_median("CPU, in floors", (ours.cpu_seconds / floor.cpu_seconds for floor, ours, _ in pairs), at_most=3.5),
        check("% cached for a naive harness", naive_cached, at_least=98),
        check("MB in the largest process", max(ours.largest_mb for _, ours, _ in pairs), at_most=250),
        check("MB written", megabytes_in(root / "ours-0"), at_most=10),
    ]
    if faults:
        run("faults", "fullcontext", root, concurrency, "--fault-rate", 0.2)
        differing = sum(a != b for a, b in zip(answers(root / "faults"), answers(root / "ours-0"), strict=True))
        met.append(check("conversations whose answers the faults changed", differing, at_most=0))
    return all(met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A full-context pass beside the floor client.")
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--faults", action="store_true", help="run again with a fifth of all calls failing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(options.concurrency, options.faults, Path(folder)))
