"""A dataset of a user's own, made of renamed copies of the sample's conversations."""

import hashlib
import json
from pathlib import Path

from benchseal.base import locations


def conversations(number):
    """c0, c1, ...: each has the marker `only-in-cN` in its first turn and in all its questions."""
    made = []
    for position in range(number):
        sample = json.loads((locations.DATASETS / "sample" / "conversations.json").read_bytes())[position % 2]
        sample["sample_id"], marker = f"c{position}", f" only-in-c{position}"
        sample["conversation"]["session_1"][0]["text"] += marker
        for row in sample["qa"]:
            row["question"] += marker
        made.append(sample)
    return made


def write_dataset(folder, samples, toml="", name="ours"):
    folder, content = Path(folder), json.dumps(samples, indent=1).encode()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "conversations.json").write_bytes(content)
    (folder / "dataset.toml").write_text(f'name = "{name}"\nsha256 = "{hashlib.sha256(content).hexdigest()}"\n{toml}')
    return folder
