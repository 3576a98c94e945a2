"""The one rule of what may be compared, ranked together or gated on."""

from collections.abc import Iterable, Mapping
from itertools import product

from benchseal.benchmarks.keys import sample_id_of
from benchseal.scoring.findings import Code
from benchseal.scoring.measures import score_id
from benchseal.scoring.report import Report
from benchseal.scoring.tables import question_id


def unlike(a: Report, b: Report) -> str | None:
    """Why two results are not about the same questions, put in the same way, if they are not."""
    if a.dataset.sha256 != b.dataset.sha256:
        if a.dataset.title != b.dataset.title:
            return f"they are on different datasets ({a.dataset.title} and {b.dataset.title})"
        return f"their data differ (sha256 {a.dataset.sha256[:12]} and {b.dataset.sha256[:12]})"
    if a.presentation != b.presentation:
        return f"their questions were put in different ways (--presentation {a.presentation} and {b.presentation})"
    if a.metric != b.metric:
        return f"their metrics differ ({a.metric} and {b.metric})"
    if apart := sorted(a.tasks.keys() ^ b.tasks.keys()):
        return f"their conversations differ ({_some(list(map(sample_id_of, apart)))} in only one of them)"
    measured = [name for name in a.tasks if a.tasks[name].status == b.tasks[name].status == "measured"]
    apart = [
        question_id(name, index)
        for name in measured
        for index in sorted(map(int, a.tasks[name].scores.keys() ^ b.tasks[name].scores.keys()))
    ]
    if apart or a.questions != b.questions:
        which = f"; {_some(apart)} in only one of them" if apart else ""
        return f"their questions differ ({a.questions:,} and {b.questions:,}{which})"
    return None


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return f"{', '.join(names[:3])}{more} {'is' if len(names) == 1 else 'are'}"


def why_apart(these: Iterable[Report], others: Iterable[Report], on: str | None) -> str | None:
    """Why two sets of results cannot stand in one ranking, if they cannot."""
    return next(filter(None, (unlike(a, b) or _measured_unlike(a, b, on) for a, b in product(these, others))), None)


def _measured_unlike(a: Report, b: Report, on: str | None) -> str | None:
    kind = score_id(on or a.lead.id, (a, b))
    if kind == "judge" and a.judges and b.judges and a.judges[0].identity != b.judges[0].identity:
        first, second = (f"{report.judges[0].name} on {report.judges[0].backend}" for report in (a, b))
        return f"their judges or the judges' prompts differ ({first} and {second})"
    if kind == "recall" and a.retrieval and b.retrieval and a.retrieval.unit != b.retrieval.unit:
        return f"one retrieves {a.retrieval.unit}s and the other {b.retrieval.unit}s"
    return None


def groups_of(reports: Mapping[str, Report], on: str | None) -> list[dict[str, Report]]:
    """Sort results, by name, into the groups that can be ranked together."""
    groups: list[dict[str, Report]] = []
    for name, report in reports.items():
        if group := next((group for group in groups if not why_apart(group.values(), [report], on)), None):
            group[name] = report
        else:
            groups.append({name: report})
    return groups


def unshared_faults(a: Report, b: Report) -> set[Code]:
    """The findings that unrank one of two results and not the other. Then their difference proves nothing."""
    return {finding.code for finding in a.unranking} ^ {finding.code for finding in b.unranking}
