"""Tell whether an answer says, in any of the usual English ways, that it cannot be given."""

import re

from benchseal.benchmarks import refusals

_NOT = r"(?:\bnot|n't|\bnever|\bcannot|\bunable to)"
_TOLD = (
    r"mention\w*|stat(?:e|ed)|specif(?:y|ied)|sa(?:y|id)|t(?:ell|old)|give|given|provided?|shared?|recorded|discuss\w*"
    r"|known?|recall|remember|f(?:i|ou)nd|see|determined?|answer(?:ed|able)?|contain|include|indicated?|available"
    r"|disclosed?|revealed|appear|come up|named|aware|information|enough|in the (?:conversation|context|chat|session)s?"
)
_KNOWLEDGE = (
    r"information|info|mentions?|records?|details?|data|idea|indication|evidence|references?|memory|answer|way to"
)
_REFUSAL = re.compile(
    rf"{_NOT} (?:[a-z]+ ){{0,3}}?(?:{_TOLD})\b"
    rf"|(?:\bno|\binsufficient|{_NOT} have) (?:[a-z]+ ){{0,2}}?(?:{_KNOWLEDGE})\b"
    r"|\b(?:no|nothing|none)\b(?! longer)(?: [\w']+){0,6}? "
    r"(?:mention(?:ed|s)|stated|given|specified|provided|says|named)\b"
    r"|\b(?:mention\w*|says?|only)\b.*\b(?:but not|but no|nothing about|not) (?:a|an|any|your|my|the|of|for|about)\b"
    r"|\b(?:unknown|unspecified|unanswerable)\b|^\W*(?:n/a|none|not sure|i'm not sure|i am not sure)\W*$"
)
# "No other dentist is mentioned" and "her surname is not given" go with an answer.
_ABOUT_SOMETHING_ELSE = re.compile(
    r"\b(?:other|further|additional|else|later|newer|subsequent|since|surname|(?:last|full) name|changes?|why)\b"
)
_CLAUSE_END = re.compile(r"[.!?;\n]")
_BRACKETS = re.compile(r"\([^()]*\)")


def declines(lowered: str) -> bool:
    if refusals.is_plain_refusal(lowered):
        return True
    clauses = [*_BRACKETS.findall(lowered), *_CLAUSE_END.split(_BRACKETS.sub("", lowered))]
    return any(_REFUSAL.search(clause[:500]) and not _ABOUT_SOMETHING_ELSE.search(clause) for clause in clauses)
