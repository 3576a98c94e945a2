"""The no-model `loop` over all of LoCoMo, beside `import nltk`.

python perf/no_model.py
"""

import sys
import tempfile

from measuring import BENCHSEAL, IMPORT_NLTK, check, measure


def main() -> bool:
    unit = min(measure(IMPORT_NLTK).seconds for _ in range(5))
    with tempfile.TemporaryDirectory() as runs:
        command = [*BENCHSEAL, "run", "--harness", "loop", "--sandbox", "bwrap", "--runs-root", runs]
        run = measure(command, {"HG_AGENT_MODEL": "", "HG_AGENT_BACKEND": ""}, watch=True)
    print(f"import nltk: {unit:.2f} s; the run: {run.seconds:.1f} s, largest process {run.largest_mb:.0f} MB")
    fast = check("time, in imports of nltk", run.seconds / unit, at_most=30)
    return check("MB in all processes together", run.together_mb, at_most=300) and fast


if __name__ == "__main__":
    sys.exit(not main())
