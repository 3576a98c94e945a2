import re
from itertools import permutations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from benchseal.base.invented.values import Inventor, squeezed
from benchseal.base.invented.wording import Kind, bundled_wording

FUNCTION_WORDS = "a an and are at by do does for from in is of on s that the to what where which who with"


def content_words(sentence):
    return set(re.findall(r"[a-z]+", re.sub(r"\{\w+\}", "", sentence.lower()))) - set(FUNCTION_WORDS.split())


@given(st.integers(), st.lists(st.sampled_from(["name", "town", "number"]), max_size=30))
def test_a_seed_fixes_the_values_and_none_is_part_of_another(seed, kinds):
    values = list(map(Inventor(Random(seed)).value, kinds))
    assert values == list(map(Inventor(Random(seed)).value, kinds))
    assert not any(squeezed(one) in squeezed(other) for one, other in permutations(values, 2))


def test_a_value_that_the_text_holds_is_not_made():
    first = Inventor(Random(1)).value("name")
    assert Inventor(Random(1), avoid=f"I met {first.upper()}.").value("name") != first


@pytest.mark.parametrize("text", ["DRAL VIMON", "dral-vimon", "Dral\nvimon", "Dralvimon".encode("utf-16")])
def test_a_value_is_found_whatever_its_case_and_spacing(text):
    assert squeezed("Dralvimon") in squeezed(text)


def test_a_reworded_question_has_no_content_word_of_its_fact():
    for kind in bundled_wording().kinds:
        assert kind.statements[0].endswith(" {value}.")
        for thing, question in kind.things.items():
            assert content_words(question) & content_words(" ".join([thing, *kind.statements])) == set(), thing


@pytest.mark.parametrize("sentence", ["My {thing} is fine.", "My {thing} is {value.real}.", "{thing} {value:>99}", "{"])
def test_a_sentence_with_a_wrong_placeholder_is_refused(sentence):
    with pytest.raises(ValidationError, match="statements"):
        Kind.model_validate(bundled_wording().kinds[0].model_dump() | {"statements": [sentence]})
