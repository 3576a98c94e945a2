"""Make bundles, and change them as a forger would."""

import json
import zipfile
from pathlib import Path

from benchseal.base.storage import sha256
from benchseal.commands.opening import OpenOptions, open_result

ASKS_THE_MODEL = """
from kit.llm import ask
from kit.errors import CallError
def reply(question):
    try:
        return ask(SETTINGS["prompt"] + question + EXTRA)
    except CallError:
        return ""
save({q["index"]: reply(q["question"]) for q in QUESTIONS})
"""
PROMPT = '[settings]\nprompt = "prompt.txt"'


def verify_bundle(path):
    with open_result([Path(path)], OpenOptions(), "verify") as bundle:
        return bundle.report


def entries(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def edit_json(files, name, change):
    document = json.loads(files[name])
    change(document)
    files[name] = json.dumps(document).encode()


def reseal(files):
    hashes = {name: sha256(content) for name, content in files.items() if name != "manifest.json"}
    edit_json(files, "manifest.json", lambda manifest: manifest.update(files=hashes))
    return files


def forge(path, files):
    """The bundle with every figure and hash made to fit its other files."""
    report = verify_bundle(write_zip(Path(path), files)).model_dump(mode="json")
    files["report.json"] = json.dumps(report).encode()
    figures = {name: report[name] for name in ("question_micro_mean", "conversation_mean", "headline")}
    edit_json(files, "manifest.json", lambda manifest: manifest.update(figures))
    return write_zip(Path(path), reseal(files))
