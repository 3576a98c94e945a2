from benchseal.scoring.report import EDITION

CURRENT = EDITION


class Edition:
    FIRST = 1
