import pickle
from datetime import date

import pytest

from kit import dates
from kit.postings import Postings
from kit.reader import Evidence, read
from kit.search import Index
from kit.task import DECLINE, Session, Turn, bare_question, render_turn
from kit.words import terms, words

MAY, JUNE = "1:56 pm on 8 May, 2021", "9:00 am on 20 June, 2021"


def session(number, when, *texts):
    turns = (Turn(f"D{number}:{n}", ("Bruno", "Adaeze")[n % 2], text) for n, text in enumerate(texts, 1))
    return Session(f"D{number}", when, tuple(turns))


def best(query, *sessions):
    return Index(sessions).search(query, 1)[0].turn.id


def said(text, speaker="Adaeze", **more):
    return Evidence(text, speaker, MAY, **more)


@pytest.mark.parametrize("forms", ["hike hikes hiked hiking", "run ran running", "story stories", "class classes"])
def test_forms_of_a_word_are_one_term(forms):
    assert len(set(terms(forms))) == 1


def test_the_named_speaker_wins_also_by_a_short_form():
    both = session(1, MAY, "I bought a kayak.", "I bought a kayak.")
    assert (best("What did Bruno buy?", both), best("What did Ada buy?", both)) == ("D1:2", "D1:1")


@pytest.mark.parametrize("when", ["in June", "on 19 June 2021", "on June 19th, 2021", "on 2021-06-19"])
def test_a_named_date_picks_the_session(when):
    sessions = session(1, MAY, "I cooked soup."), session(2, JUNE, "I cooked soup.")
    assert (best("What was cooked?", *sessions), best(f"What was cooked {when}?", *sessions)) == ("D1:1", "D2:1")


def test_a_reply_is_found_by_the_question_before_it():
    chat = session(1, MAY, "Fine weather.", "It is.", "Which instrument do you play?", "The oboe.", "Oh.", "Yes.")
    assert best("Which instrument does Bruno play?", chat) == "D1:4"


def test_a_caption_is_searched_and_the_index_survives_pickling():
    turns = (Turn("D1:1", "A", "Look at that!"), Turn("D1:2", "A", "Look at this!", "a photo of a lighthouse"))
    index = pickle.loads(pickle.dumps(Index([Session("D1", "some day", turns)])))
    assert index.search("lighthouse in May", 1)[0].turn.id == "D1:2"


def chat(number, when, *texts):
    turns = (Turn(f"D{number}:{n}", ("assistant", "user")[n % 2], text) for n, text in enumerate(texts, 1))
    return Session(f"D{number}", when, tuple(turns))


def test_what_a_user_said_outranks_the_same_from_an_assistant():
    told = chat(2, MAY, "I own a kayak. Is it safe?", "Mostly.")
    assert best("Do I own a kayak?", chat(1, MAY, "Name a boat.", "A kayak."), told) == "D2:1"


def test_user_is_a_word_and_no_name():
    assert best("Which user table?", chat(1, MAY, "The order table.", "Fine.", "The user table.", "Fine.")) == "D1:3"
    evidence = [said("I bought a blue kayak.", "assistant"), said("What a day.", "user")]
    assert read("What did the user buy?", evidence) == "blue kayak"


@pytest.mark.parametrize("written", [MAY, "2021/05/08 (Sat) 13:56", "May-08-2021", "May-8-2021"])
def test_a_sessions_date_is_read_in_each_spelling(written):
    assert dates.parse_date(written) == date(2021, 5, 8)


def test_postings_count_terms_prefixes_and_phrases_as_texts_are_added():
    postings = Postings()
    for text in ("photo photograph photo", "", "red car red car redo"):
        postings.add(text.split())
    assert (postings.of_term("photo"), postings.of_term("blue")) == ({0: 2}, {})
    assert (postings.of_prefix("phot"), postings.of_prefix("red")) == ({0: 3}, {2: 2})
    assert (postings.of_phrase(["red", "car"], range(3)), postings.of_phrase(["car", "red"], range(3))) == (
        {2: 2},
        {2: 1},
    )
    postings.add(["photon"])
    assert postings.of_prefix("phot") == {0: 3, 3: 1}


def test_ascii_text_has_the_same_words_as_any_other():
    text = "".join(f"a{chr(code)}B " for code in range(128))
    assert [*words(text), "é"] == words(f"{text} é")


@pytest.mark.parametrize("text", ["", "?", "the of", "99 May 0000", "2021-13-45 31 February 9999", "\ud83d 東京 ² :²"])
def test_odd_text_never_raises(text):
    odd = Session("D1", text, (Turn(text, text, text, text),))
    assert Index().search(text, 3) == []
    assert len(Index([odd, session(2, MAY)]).search(text, 3)) == 1
    assert isinstance(read(f"When {text}", [Evidence.from_turn(odd.turns[0], text), Evidence(text)]), str)


@pytest.mark.parametrize(
    ("phrase", "meaning"),
    [
        ("yesterday", "31 December 2021"),
        ("three days ago", "29 December 2021"),
        ("last Friday", "the Friday before 1 January 2022"),
        ("two weeks ago", "two weeks before 1 January 2022"),
        ("last month", "December 2021"),
        ("next month", "February 2022"),
        ("5 years ago", "2017"),
        ("last summer", "summer 2021"),
        ("at some point", None),
    ],
)
def test_relative_dates_count_from_the_day_they_were_said(phrase, meaning):
    assert dates.resolve(f"It happened {phrase}.", date(2022, 1, 1)) == meaning


@pytest.mark.parametrize(
    ("question", "evidence", "answer"),
    [
        ("What did Adaeze buy?", said("Hey! I bought a blue kayak last week."), "blue kayak"),
        ("When did Adaeze buy a kayak?", said("I bought a kayak yesterday."), "7 May 2021"),
        ("When did Adaeze buy a kayak?", said("I bought a kayak in 2015."), "2015"),
        ("How often does Adaeze paddle?", said("I paddle twice a week now."), "twice a week"),
        ("What is Adaeze's kayak made of?", said("Look!", caption="a photo of a kayak made of cedar"), "cedar"),
        ("What did Adaeze buy?", Evidence("Adaeze bought a blue kayak"), "blue kayak"),
        ("When did Adaeze buy a kayak?", Evidence("Adaeze bought a kayak on 3 March 2020"), "3 March 2020"),
        ("When was the flood?", Evidence(render_turn(Turn("", "A", "A flood came yesterday."), MAY)), "7 May 2021"),
        ("Which planet has rings?", said("I bought a kayak."), DECLINE),
    ],
)
def test_the_reader_cuts_out_an_answer(question, evidence, answer):
    assert read(question, [evidence]) == answer


def test_the_reader_declines_what_only_the_other_speaker_said():
    evidence = [said("I bought a blue kayak."), said("What a day.", "Bruno")]
    assert read("What did Bruno buy?", evidence) == read("What did Bruno buy?", []) == DECLINE
    assert read("What did Adaeze buy?", evidence) == "blue kayak"


def test_the_reader_finds_the_place_in_long_unranked_evidence():
    evidence = [said(f"Day {number} was rainy.") for number in range(200)] + [said("I bought a blue kayak.")]
    assert read("What did Adaeze buy?", evidence) == "blue kayak"


def test_only_what_a_presentation_adds_is_cut(rig):
    rig.give(presentation="harbor")
    worded = [rig.benchmark.wording(rig.key, gold, "harbor") for gold in rig.key.golds]
    assert list(map(bare_question, worded)) == [gold.question for gold in rig.key.golds] != worded
    assert bare_question("Who said: Select the correct answer: now?") == "Who said: Select the correct answer: now?"
