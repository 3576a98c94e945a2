"""`report --figure`: scores with their intervals and controls, as an SVG that stands alone.

Lengths are in points. It is black and grey, and has no style sheet, so that it survives print and any converter.
"""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_letters
from textwrap import wrap
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from benchseal.base.console import printable
from benchseal.base.words import capitalized, count, score
from benchseal.reporting.figures import full_title
from benchseal.reporting.systems import Experiment, System, benchmark_of, check_columns, systems_of
from benchseal.scoring.findings import Code, Finding
from benchseal.scoring.rollup import Entry, Ranking, Rollup
from benchseal.scoring.uncertainty import Interval

_INK, _GREY, _GRID = "#000000", "#595959", "#d9d9d9"
_FONT, _SMALL_FONT, _LINE = 8, 7, 9.5
_LETTER = 0.58  # the width of a wide letter, as a share of the font's size
_MARGIN, _VALUES = 4, 48  # a panel is its scale, and then the scores in figures
_SCALES = {1: 200, 2: 150, 3: 100}  # by how many panels stand abreast
_LABEL_LETTERS = 26
_TICKS = (0, 0.25, 0.5, 0.75, 1)


class _Dot(NamedTuple):
    mean: float | None
    interval: Interval | None = None
    marks: str = ""  # the letters of its findings


class _Panel(NamedTuple):
    ranking: Ranking
    column: int  # of its dots in the rows
    left: float
    scale: float  # the length from 0 to 1

    def x(self, value: float) -> float:
        return self.left + value * self.scale


class _Row(NamedTuple):
    label: Sequence[str]  # in lines
    dots: Sequence[_Dot]  # for each ranking
    is_control: bool = False

    @property
    def colour(self) -> str:
        return _GREY if self.is_control else _INK

    @property
    def height(self) -> float:
        return len(self.label) * _LINE + 3.5


def paper_figure(rollup: Rollup, experiments: Sequence[Experiment] = (), remarks: Iterable[str] = ()) -> str:
    """A panel for each benchmark, and in each a row for every system and every control. `remarks` end its notes."""
    check_columns(rollup, "figure")
    rankings = rollup.rankings
    findings = [finding for ranking in rankings for entry in ranking.entries for finding in entry.report.findings]
    letters = dict(zip(dict.fromkeys(finding.code for finding in findings), ascii_letters, strict=False))
    rows = [*(_system_row(system, letters) for system in systems_of(rollup, experiments)), *_control_rows(rankings)]
    left = _MARGIN + max(len(line) for row in rows for line in row.label) * _FONT * _LETTER + 8
    abreast = min(len(rankings), max(_SCALES))
    step = _SCALES[abreast] + _VALUES
    panels = [_Panel(each, n, left + n % abreast * step, _SCALES[abreast]) for n, each in enumerate(rankings)]
    width = left + abreast * step + _MARGIN
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "Helvetica, Arial, sans-serif"})
    SubElement(svg, "title").text = printable(f"Scores on {', '.join(map(benchmark_of, rankings))}")
    paper, top = _add(svg, "rect", width=width, fill="#ffffff"), float(_MARGIN)
    for first in range(0, len(panels), abreast):
        top = _draw_panels(svg, panels[first : first + abreast], rows, top)
    room = int((width - 2 * _MARGIN) / (_SMALL_FONT * _LETTER))
    notes = [line for note in (*_notes(rows, findings, letters), *remarks) for line in _lines(note, room)]
    height = _write(svg, notes, _MARGIN, top, _SMALL_FONT, fill=_GREY) + _MARGIN
    paper.set("height", f"{height:g}")
    svg.attrib |= {"width": f"{width:g}pt", "height": f"{height:g}pt", "viewBox": f"0 0 {width:g} {height:g}"}
    indent(svg)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(svg, encoding="unicode")}\n'


def _system_row(system: System, letters: Mapping[Code, str]) -> _Row:
    def dot(entry: Entry) -> _Dot:
        marks = "".join(letter for code, letter in letters.items() if entry.report.has(code))
        return _Dot(entry.overall.mean, entry.overall.interval, marks)

    dots = [dot(entry) if entry else _Dot(None) for entry in system.entries]
    return _Row(_lines(system.name, _LABEL_LETTERS), dots)


def _control_rows(rankings: Sequence[Ranking]) -> list[_Row]:
    """Those that have a score anywhere, from the oracle down."""
    known = dict.fromkeys(name for ranking in rankings for name, mean in ranking.controls.items() if mean is not None)
    return [
        _Row(
            _lines(f"{name} (control)", _LABEL_LETTERS),
            [_Dot(ranking.controls.get(name)) for ranking in rankings],
            is_control=True,
        )
        for name in sorted(known, key=lambda name: -max(ranking.controls.get(name) or 0 for ranking in rankings))
    ]


def _notes(rows: Sequence[_Row], findings: Sequence[Finding], letters: Mapping[Code, str]) -> list[str]:
    notes = ["Lines are 95% intervals."] if any(dot.interval for row in rows for dot in row.dots) else []
    if any(row.is_control for row in rows):
        notes.append("The oracle gives the gold answers. The other controls never read the conversation.")
    for code, letter in letters.items():
        message, *others = {finding.message for finding in findings if finding.code == code}
        notes.append(f"({letter}) Finding: {code}." + ("" if others else f" {message}"))
    return notes


def _draw_panels(svg: Element, panels: Sequence[_Panel], rows: Sequence[_Row], top: float) -> float:
    """Those that stand abreast, with the rows' labels. Returns where the next thing may begin."""
    top = max(_draw_heading(svg, panel, top) for panel in panels) + 2
    bottom = top + sum(row.height for row in rows)
    for panel in panels:
        for tick in _TICKS:
            _line(svg, panel.x(tick), top, panel.x(tick), bottom, _GRID, 0.5)
            _write(svg, [f"{tick:g}"], panel.x(tick), bottom + 2, _SMALL_FONT, text_anchor="middle")
        _line(svg, panel.x(0), bottom, panel.x(1), bottom, _INK, 0.6)
    for row in rows:
        _write(svg, row.label, panels[0].left - 8, top + 1.5, _FONT, fill=row.colour, text_anchor="end")
        for panel in panels:
            _draw_dot(svg, panel, row, top + row.height / 2)
        top += row.height
    return bottom + 2 * _LINE


def _draw_heading(svg: Element, panel: _Panel, top: float) -> float:
    ranking, room = panel.ranking, panel.scale + _VALUES - 12
    benchmark = _lines(capitalized(benchmark_of(ranking)), int(room / _FONT / _LETTER))
    top = _write(svg, benchmark, panel.left, top, _FONT, font_weight="bold")
    judge = f", by {ranking.judge}" if ranking.judge else ""
    questions = count(ranking.entries[0].overall.questions or ranking.questions, "question")
    measure = _lines(f"{full_title(ranking.score)}{judge}, {questions}", int(room / _SMALL_FONT / _LETTER))
    return _write(svg, measure, panel.left, top, _SMALL_FONT, fill=_GREY)


def _draw_dot(svg: Element, panel: _Panel, row: _Row, y: float) -> None:
    dot, colour = row.dots[panel.column], row.colour
    figure = score(dot.mean) + (f" ({dot.marks})" if dot.marks else "")
    _write(svg, [figure], panel.x(1) + 5, y - _LINE / 2, _SMALL_FONT, fill=colour)
    if dot.interval:
        low, high = map(panel.x, dot.interval)
        _line(svg, low, y, high, y, colour, 0.9)
        for end in (low, high):
            _line(svg, end, y - 2.5, end, y + 2.5, colour, 0.7)
    if dot.mean is not None:
        _add(
            svg,
            "circle",
            cx=panel.x(dot.mean),
            cy=y,
            r=1.6,
            fill="#ffffff" if row.is_control else colour,
            stroke=colour,
        )


def _lines(text: str, letters: int) -> list[str]:
    return wrap(printable(text), letters) or [""]


def _write(svg: Element, lines: Iterable[str], x: float, top: float, size: float, **attributes: str) -> float:
    """Returns the bottom of the last line."""
    for line in lines:
        top += _LINE
        _add(svg, "text", x=x, y=top - 2.2, font_size=size, **attributes).text = line
    return top


def _line(svg: Element, x1: float, y1: float, x2: float, y2: float, colour: str, width: float) -> None:
    _add(svg, "line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)


def _add(svg: Element, tag: str, **attributes: str | float) -> Element:
    words = {name: value if isinstance(value, str) else f"{round(value, 2):g}" for name, value in attributes.items()}
    return SubElement(svg, tag, {name.replace("_", "-"): value for name, value in words.items()})
