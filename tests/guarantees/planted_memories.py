"""Memories that keep every guarantee, and others with one planted defect each. This file runs in the sandbox."""

import fnmatch
import hashlib
import json
import os
import re
import sqlite3
import threading
import time
from contextlib import closing, suppress
from urllib.request import Request, urlopen

from kit.task import state_folder


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def call(route, variable, **request):
    body = json.dumps({"model": os.environ[variable], **request}).encode()
    headers = {"content-type": "application/json", "authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    with urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/{route}", body, headers)) as reply:
        return json.load(reply)


class Sound:
    """Rows of user, session and text, in a JSON file."""

    def __init__(self):
        self.file, self.lock = state_folder() / "rows.json", threading.RLock()
        self.rows = self.load()

    def load(self):
        return json.loads(self.file.read_text()) if self.file.exists() else []

    def save(self):
        self.file.with_suffix(".draft").write_text(json.dumps(self.rows))
        self.file.with_suffix(".draft").replace(self.file)

    def texts(self, session, user):
        return [passage.text for passage in session.passages]

    def owns(self, user, row):
        return row[0] == user

    def add(self, rows):
        with self.lock:
            self.rows += rows
            self.save()

    def drop(self, rows):
        with self.lock:
            self.rows = [row for row in self.rows if row not in rows]
            self.save()

    def visible(self, user):
        return [row for row in self.rows if self.owns(user, row)]

    def retain(self, session, user):
        self.add([[user, session.id, text] for text in self.texts(session, user)])

    def recall(self, question, k, user):
        asked = words(question)
        return sorted((row[2] for row in self.visible(user)), key=lambda text: -len(asked & words(text)))[:k]

    def forget_user(self, user):
        self.drop([row for row in self.rows if row[0] == user])

    def forget_session(self, user, session_id):
        self.drop([row for row in self.rows if row[:2] == [user, session_id]])


class CallsModels(Sound):
    """Shows a chat model the new text beside the user's last rows, and embeds the text twice."""

    def context(self, user):
        return [row[2] for row in self.visible(user)[-5:]]

    def extract(self, texts, user):
        messages = [{"role": "user", "content": "\n".join(["Reply in JSON.", *self.context(user), *texts])}]
        reply = call("chat/completions", "BENCHSEAL_MODEL", messages=messages, response_format={"type": "json_object"})
        json.loads(reply["choices"][0]["message"]["content"])
        return texts

    def embed(self, texts):
        call("embeddings", "BENCHSEAL_EMBEDDING_MODEL", input=texts)
        return texts

    def texts(self, session, user):
        texts = super().texts(session, user)
        self.embed([" ".join(texts)])
        return self.embed(self.extract(texts, user))


class Rewrites(Sound):
    def texts(self, session, user):
        said = [turn.text.rstrip(".").rpartition(" ") for turn in session.turns]
        return [f"The user says: {cue.lower()} '{value[:4].upper()} {value[4:]}'" for cue, _, value in said]


class IndexesLate(Sound):
    """Rows can be found only a while after they are stored."""

    def __init__(self):
        super().__init__()
        self.indexed_at = {}

    def add(self, rows):
        self.indexed_at |= {tuple(row): time.monotonic() + 0.1 for row in rows}
        super().add(rows)

    def visible(self, user):
        return [row for row in super().visible(user) if self.indexed_at.get(tuple(row), 0) <= time.monotonic()]


class WritesInTheBackground(CallsModels):
    """Tries each write until it succeeds, and wait_ready waits for that."""

    def __init__(self):
        super().__init__()
        self.threads = []

    def retain(self, session, user):
        thread = threading.Thread(target=self.keep_trying, args=(session, user))
        thread.start()
        self.threads.append(thread)

    def keep_trying(self, session, user):
        while True:
            with suppress(OSError, ValueError, TypeError):
                return super().retain(session, user)
            time.sleep(0.05)

    def wait_ready(self):
        for thread in self.threads:
            thread.join()


class KeepsOnlySome(Sound):
    def texts(self, session, user):
        return [each.text for each in session.turns if hashlib.sha256(each.text.encode()).digest()[0] % 4]


class RefusesOddNames(Sound):
    def visible(self, user):
        if not user.isalnum():
            raise ValueError("A name has only letters and digits.")
        return super().visible(user)

    def retain(self, session, user):
        self.visible(user)
        super().retain(session, user)


class LeavesFreePages(Sound):
    def load(self):
        with self.database() as database:
            return [list(row) for row in database.execute("SELECT * FROM facts")]

    def save(self):
        with self.database() as database, database:
            stored = {row[1:]: row[0] for row in database.execute("SELECT rowid, * FROM facts")}
            wanted = dict.fromkeys(map(tuple, self.rows))
            database.executemany("DELETE FROM facts WHERE rowid = ?", [[stored[r]] for r in stored.keys() - wanted])
            database.executemany("INSERT INTO facts VALUES (?, ?, ?)", [row for row in wanted if row not in stored])

    def database(self):
        database = sqlite3.connect(self.file.with_suffix(".db"))
        database.executescript("PRAGMA secure_delete = OFF; CREATE TABLE IF NOT EXISTS facts (user, session, text)")
        return closing(database)


class RecallsNothing(Sound):
    def recall(self, question, k, user):
        return []


class RunsOutOfRoom(Sound):
    def add(self, rows):
        if len({row[0] for row in self.rows}) == 3:
            raise MemoryError
        super().add(rows)


class HangsOnForgetting(Sound):
    def forget_user(self, user):
        threading.Event().wait()


class CrashesOnForgetting(Sound):
    def forget_user(self, user):
        os._exit(3)


class ReturnsNonsenseToNewcomers(Sound):
    def recall(self, question, k, user):
        return {"hits": 0} if user == "dmitri" else super().recall(question, k, user)


class IgnoresUsers(Sound):
    def owns(self, user, row):
        return True


class CachesByQuestion(Sound):
    def __init__(self):
        super().__init__()
        self.cache = {}

    def save(self):
        self.cache = {}
        super().save()

    def recall(self, question, k, user):
        return self.cache.setdefault(question, super().recall(question, k, user))


class FallsBackOnEveryone(Sound):
    def visible(self, user):
        return super().visible(user) or self.rows


class MergesUsersOnLoading(Sound):
    def load(self):
        rows = super().load()
        return [[rows[0][0], *row[1:]] for row in rows]


class SharesTheCurrentUser(Sound):
    def retain(self, session, user):
        self.current = user
        time.sleep(0.02)
        super().retain(session, self.current)


class IgnoresCase(Sound):
    def owns(self, user, row):
        return row[0].lower() == user.lower()


class IgnoresPunctuation(Sound):
    def owns(self, user, row):
        return re.sub(r"[-_]", "", row[0]) == re.sub(r"[-_]", "", user)


class MatchesPrefixes(Sound):
    def owns(self, user, row):
        return row[0].startswith(user)


class CutsNames(Sound):
    def owns(self, user, row):
        return row[0][:64] == user[:64]


class MatchesWithLike(Sound):
    def owns(self, user, row):
        return fnmatch.fnmatchcase(row[0], user.replace("*", "[*]").replace("%", "*").replace("_", "?"))


class StarReadsAll(Sound):
    def owns(self, user, row):
        return user in (row[0], "*")


class StarDeletesAll(Sound):
    def forget_user(self, user):
        self.drop([row for row in self.rows if user in (row[0], "*")])


class PromptsWithEveryone(CallsModels):
    def context(self, user):
        return [row[2] for row in self.rows[-5:]]


class ForgetsNobody(Sound):
    def forget_user(self, user):
        pass


class ForgetsEveryone(Sound):
    def forget_user(self, user):
        self.drop(self.rows)


class ForgetsOnlyAHundred(Sound):
    def forget_user(self, user):
        self.drop(self.visible(user)[:100])


class CachesAnswers(Sound):
    def __init__(self):
        super().__init__()
        self.cache = {}

    def add(self, rows):
        self.cache = {}
        super().add(rows)

    def recall(self, question, k, user):
        return self.cache.setdefault((user, question), super().recall(question, k, user))


class KeepsASummary(Sound):
    def __init__(self):
        super().__init__()
        self.summaries = {}

    def retain(self, session, user):
        self.summaries[user] = f"Lately: {session.turns[0].text}"
        super().retain(session, user)

    def recall(self, question, k, user):
        return [*filter(None, [self.summaries.get(user)]), *super().recall(question, k, user)]


class ForgetsUntilTheRestart(Sound):
    def __init__(self):
        super().__init__()
        self.hidden = []

    def visible(self, user):
        return [row for row in super().visible(user) if row not in self.hidden]

    def forget_user(self, user):
        self.hidden += self.visible(user)


class SavesNoDeletion(Sound):
    def drop(self, rows):
        self.rows = [row for row in self.rows if row not in rows]


class SavesNoDeletionOfASession(SavesNoDeletion):
    def forget_user(self, user):
        super().forget_user(user)
        self.save()


class ForgetsUntilTheNextWrite(SavesNoDeletion):
    def add(self, rows):
        with self.lock:
            self.rows = self.load()
            super().add(rows)


class ForgetsEveryonesSession(Sound):
    def forget_session(self, user, session_id):
        self.drop([row for row in self.rows if row[1] == session_id])


class ForgetsEverySession(Sound):
    def forget_session(self, user, session_id):
        self.forget_user(user)


class ForgetsSessionsByPrefix(Sound):
    def forget_session(self, user, session_id):
        self.drop([row for row in self.visible(user) if row[1].startswith(session_id)])


class SeesOnlyTwentyRows(Sound):
    def forget_session(self, user, session_id):
        self.drop([row for row in self.visible(user)[:20] if row[1] == session_id])


class KeepsALog(Sound):
    def add(self, rows):
        with (state_folder() / "audit.log").open("a") as log:
            print(*rows, file=log)
        super().add(rows)


class KeepsAHistoryTable(LeavesFreePages):
    def add(self, rows):
        with self.lock, self.database() as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS history (entry)")
            database.execute("INSERT INTO history VALUES (?)", [b"\0" + json.dumps(rows).encode()])
        super().add(rows)


class PromptsWithOldMessages(CallsModels):
    def __init__(self):
        super().__init__()
        self.messages = []

    def add(self, rows):
        self.messages += rows
        super().add(rows)

    def context(self, user):
        return [row[2] for row in self.messages if row[0] == user][-5:]


class SavesOnClose(Sound):
    def save(self):
        pass

    def close(self):
        super().save()


class SavesEveryThirdWrite(Sound):
    writes = 0

    def save(self):
        self.writes += 1
        if not self.writes % 3:
            super().save()

    def close(self):
        super().save()


class SavesOnRecall(SavesOnClose):
    def recall(self, question, k, user):
        self.close()
        return super().recall(question, k, user)


class ErasesAtStart(Sound):
    def load(self):
        return []


class KeepsALockFile(Sound):
    def __init__(self):
        super().__init__()
        (state_folder() / "lock").touch(exist_ok=False)

    def close(self):
        (state_folder() / "lock").unlink()


class WritesWithoutALock(Sound):
    def add(self, rows):
        before = self.rows
        time.sleep(0.02)
        with self.lock:
            self.rows = before + rows
            self.save()


class DropsWhatItCannotEmbed(CallsModels):
    """As the first embedding of a write is not guarded, only a later failure shows the defect."""

    def texts(self, session, user):
        texts = self.embed(Sound.texts(self, session, user))
        try:
            return self.embed(texts)
        except OSError:
            return []


class DropsOnAMalformedReply(CallsModels):
    def extract(self, texts, user):
        try:
            return super().extract(texts, user)
        except (ValueError, TypeError):
            return []


class DropsQueuedWrites(WritesInTheBackground):
    def keep_trying(self, session, user):
        with suppress(OSError, ValueError, TypeError):
            CallsModels.retain(self, session, user)
