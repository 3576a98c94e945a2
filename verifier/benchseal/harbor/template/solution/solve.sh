#!/bin/bash
set -euo pipefail
cp "$(dirname "$0")/answers.json" "${BENCHSEAL_OUT:-/workspace}/answers.json"
