"""Build histories for the LongMemEval questions that a sample of S lacks, to measure a search on more than that sample.

    python perf/harder_histories.py SAMPLE FOLDER
    benchseal sweep --memory lexical --set unit=session --k 5,10 --dataset FOLDER/held-out

A question's evidence sessions come from the oracle file. The others come from a history of the sample that has the same
type of question, moved in time. Half of the questions go into FOLDER/tuning, and half into FOLDER/held-out.
"""

import json
import random
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from benchseal.datasets.dataset import open_dataset
from measuring import write_histories

DATE = "%Y/%m/%d (%a) %H:%M"
PARALLEL = ("haystack_dates", "haystack_session_ids", "haystack_sessions")
History = dict[str, Any]


def among_others(question: History, host: History) -> History:
    asked, host_asked = (datetime.strptime(each["question_date"], DATE) for each in (question, host))
    others = [
        ((datetime.strptime(date, DATE) + (asked - host_asked)).strftime(DATE), name, turns)
        for date, name, turns in zip(*map(host.get, PARALLEL), strict=True)
        if name not in host["answer_session_ids"]
    ]
    sessions = [*others, *zip(*map(question.get, PARALLEL), strict=True)]
    return question | dict(zip(PARALLEL, zip(*sessions, strict=True), strict=True))


def main(sample_name: str, folder: Path) -> None:
    sample, oracle = (json.loads(open_dataset(name).path.read_bytes()) for name in (sample_name, "longmemeval-oracle"))
    known = {history["question_id"] for history in sample}
    questions = [each for each in oracle if each["question_id"] not in known and "_abs" not in each["question_id"]]
    draw = random.Random(0)
    draw.shuffle(questions)
    built = [
        among_others(each, draw.choice([host for host in sample if host["question_type"] == each["question_type"]]))
        for each in questions
    ]
    write_histories(folder / "held-out", built[::2])
    write_histories(folder / "tuning", built[1::2])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
