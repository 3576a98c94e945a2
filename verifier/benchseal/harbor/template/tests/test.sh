#!/bin/bash
# Usage: test.sh [ANSWERS [REWARD]]. Harbor gives neither.
set -euo pipefail
python3 -B "$(dirname "$0")/score.py" "${1:-/workspace/answers.json}" "${2:-/logs/verifier/reward.txt}"
