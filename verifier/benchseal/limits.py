"""Every limit on size, number and nesting. docs/formats.md lists them for users."""

MB = 1024 * 1024
GB = 1024 * MB

# One run
TRIALS = 100
ROUNDS = 1_000
JOBS = 10_000
CONCURRENCY = 10_000
RETRIES = 1_000
EXPERIMENTS = 1_000  # the runs of one matrix

# One sandbox
MEMORY_BYTES = 4 * GB
PROCESSES = 512  # threads count too
OUTPUT_BYTES = 32 * MB
STATE_BYTES = 2 * GB
STATE_FILES = 100_000
TMP_BYTES = 1 * GB
LOG_KEPT_BYTES = 256 * 1024
LOG_BYTES = 64 * MB
ANSWER_CHARACTERS = 100_000
ORDERING_LINES = 500  # a judge is asked about each line with each event

# One call through the gateway
CALL_BYTES = 32 * MB
REPLY_BYTES = 32 * MB
EMBEDDINGS_REPLY_BYTES = 256 * MB  # 2,048 vectors of 3,072 numbers take about half of this

# Files that users bring
HARNESS_BYTES = 256 * MB
HARNESS_FILES = 5_000
CONFIG_BYTES = 1 * MB
EXPANDED_CONFIG_BYTES = 16 * MB  # with YAML's aliases written out
DATASET_BYTES = 4 * GB
RESULTS_BYTES = 512 * MB  # after unpacking
BUNDLE_BYTES = 512 * MB
BUNDLE_UNPACKED_BYTES = 1 * GB
BUNDLE_FILES = 20_000
BUNDLE_JUDGES = 20  # every pair of them is compared
NESTING = 100

# Chat logs that users import
CHAT_LOG_BYTES = 2 * GB  # all the logs of one import, after unpacking
CHAT_RECORD_BYTES = 32 * MB  # one row or conversation
USER_HISTORY_BYTES = 64 * MB
CHAT_USERS = 100_000
PLANTED_FACTS = 1_000  # for each user


def in_words(size: int) -> str:
    unit, name = next(
        (unit, name) for unit, name in ((GB, "GB"), (MB, "MB"), (1024, "kB"), (1, "bytes")) if size >= unit
    )
    return f"{size / unit:.4g} {name}"
