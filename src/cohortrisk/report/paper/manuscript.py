"""A draft of a paper. Its prose points to the exhibits of the main text, and the others go in the supplement."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import listed, sentence
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Section, Text
from cohortrisk.report.methods_text import Methods
from cohortrisk.report.paper import consequences, groups, participants, performance
from cohortrisk.report.paper.abstract import abstract, limitations
from cohortrisk.report.paper.prose import Statement, Topic, Voice
from cohortrisk.report.paper.word import Draft
from cohortrisk.report.pictures import Renderer
from cohortrisk.report.results import Results

_OF_EVERY_STUDY: dict[str, Topic] = {
    "Who would be treated": consequences.treated,
    "Comparison with the original paper": consequences.replication,
}
_OF_AN_OUTCOME: dict[str, Topic] = {
    "Model development": performance.development,
    "Performance": performance.performance,
    "Comparison of models": performance.comparisons,
    "Subgroups": groups.subgroups,
    "Variation between settings": groups.places,
    "Change over time": groups.periods,
    "Model updating": groups.repairs,
    "What a result of the test means": consequences.marker,
}
_FOR_EACH_MODEL = ("effects", "equation", "update", "case_mix_findings")
_MOST_ROWS_IN_THE_TEXT, _MOST_MODELS_IN_THE_TEXT = 25, 3


def write_manuscript(results: Results, sections: list[Section], renderer: Renderer, file: Path) -> None:
    voice, methods, draft = Voice(results), Methods(results), Draft(results, renderer)
    exhibits = _Exhibits(voice, sections)
    topics = {"Participants": participants.participants}
    topics |= _OF_AN_OUTCOME if results.study.target.has_outcome else {"Change over time": groups.periods}
    prose = {
        heading: [statements for paragraph in topic(voice) if (statements := list(paragraph))]
        for heading, topic in (topics | _OF_EVERY_STUDY).items()
    }
    key_results = [one for paragraphs in prose.values() for paragraph in paragraphs for one in paragraph if one.is_key]

    draft.heading("Abstract")
    for heading, text in abstract(voice, key_results).items():
        draft.write(text, lead=heading)
    draft.heading("Introduction", starts_page=True)
    draft.for_the_authors("the clinical question, and why existing models do not answer it")
    _write_methods(draft, methods, exhibits)
    draft.heading("Results")
    for heading, paragraphs in prose.items():
        if paragraphs:
            draft.heading(heading, 2)
        for paragraph in paragraphs:
            draft.write(exhibits.pointed_to(paragraph))
    draft.heading("Discussion")
    draft.for_the_authors("what the results mean beside earlier studies, and for practice")
    if known := limitations(voice):
        draft.heading("Limitations", 2)
        draft.write(" ".join(known))
    if references := methods.bibliography.entries:
        draft.heading("References")
        for reference in references:
            draft.write(reference, "Reference")
    _write_exhibits(draft, exhibits)
    draft.save(file)


def _write_methods(draft: Draft, methods: Methods, exhibits: "_Exhibits") -> None:
    draft.heading("Methods")
    for heading, paragraphs in methods.paragraphs.items():
        draft.heading(heading, 2)
        if heading == Methods.MODELS:
            draft.write(exhibits.pointed_to(_models(methods.results)))
        if heading == Methods.ANALYSIS:
            further = (text for block in exhibits.of(Part.METHODS) for text in getattr(block, "paragraphs", ()))
            choices = " ".join(
                one for one in map(sentence, methods.study.departures) if one != methods.study.imputation
            )
            paragraphs = [*paragraphs[:-2], *further, choices, *paragraphs[-2:]]
        for text in filter(None, paragraphs):
            draft.write(text)


def _models(results: Results) -> list[Statement]:
    if len(results.models) > _MOST_MODELS_IN_THE_TEXT:
        return [Statement(f"We compared {len(results.models)} models", ("models",))]
    return [Statement(f"{model.label}: {model.description}") for model in results.models.values()]


def _write_exhibits(draft: Draft, exhibits: "_Exhibits") -> None:
    for position, (label, block) in enumerate(sorted(exhibits.in_the_text, key=lambda one: isinstance(one[1], Figure))):
        if not position:
            draft.heading("Main tables and figures", starts_page=True)
        draft.add(block, label)
    for position, (label, block) in enumerate(exhibits.supplement()):
        if not position:
            draft.heading("Supplement", starts_page=True)
        draft.add(block, label)
    for position, block in enumerate(
        block for name in ("tripod_summary", "tripod_ai") for block in exhibits.named(name)
    ):
        if not position:
            draft.heading("TRIPOD+AI checklist", 2, starts_page=True)
        draft.add(replace(block, title=""))


class _Exhibits:
    """Those that the page opens with, numbered in the order in which the text points to them."""

    def __init__(self, voice: Voice, sections: list[Section]) -> None:
        results, self._voice = voice.results, voice
        self._views: dict[str, dict[object, Exhibit]] = {}
        blocks = (block for section in sections for block in section.blocks)
        for block in (block for block in blocks if not isinstance(block, Figure) or block.saved):
            population, subgroup, model, threshold, horizon = block.view
            if (
                population in (None, results.main_population)
                and subgroup in (None, EVERYONE)
                and horizon in (None, results.horizon)
            ):
                views, key = (
                    self._views.setdefault(block.name, {}),
                    model if block.name in _FOR_EACH_MODEL else threshold,
                )
                is_better = key in views and model == voice.model != views[key].view.model
                views[key] = block if key not in views or is_better else views[key]
        self.in_the_text: list[tuple[str, Exhibit]] = []
        self._in_the_supplement: list[tuple[str, Exhibit]] = []
        self._labels, self._counts = dict[int, str](), Counter[str]()

    def named(self, name: str) -> list[Exhibit]:
        return sorted(self._views.get(name, {}).values(), key=lambda block: block.view.model != self._voice.model)

    def of(self, *parts: Part) -> list[Exhibit]:
        return [block for part in parts for name in self._views for block in self.named(name) if block.part == part]

    def pointed_to(self, statements: Iterable[Statement]) -> str:
        texts = []
        for text, names, _ in statements:
            blocks = (block for name in names for block in self.named(name)[:1])
            labels = list(filter(None, map(self._place, blocks)))
            if labels:
                text = f"{text[:-1]}; {listed(labels)})" if text.endswith(")") else f"{text} ({listed(labels)})"
            texts.append(sentence(text))
        return " ".join(texts)

    def _place(self, block: Exhibit) -> str:
        """An exhibit that has its number already is not pointed to again."""
        if id(block) in self._labels:
            return ""
        is_long = isinstance(block, ReportTable) and len(block.rows) > _MOST_ROWS_IN_THE_TEXT
        is_main = block.part in (Part.PARTICIPANTS, Part.RESULTS) and (not is_long or block.name == "characteristics")
        return self._number(block, is_main=is_main)

    def _number(self, block: Exhibit, *, is_main: bool) -> str:
        kind = ("Figure " if isinstance(block, Figure) else "Table ") + "S" * (not is_main)
        self._counts[kind] += not isinstance(block, Text)
        label = self._labels[id(block)] = "" if isinstance(block, Text) else f"{kind}{self._counts[kind]}"
        (self.in_the_text if is_main else self._in_the_supplement).append((label, block))
        return label

    def supplement(self) -> list[tuple[str, Exhibit]]:
        for block in self.of(Part.PARTICIPANTS, Part.RESULTS, Part.SUPPLEMENT):
            if id(block) not in self._labels:
                self._number(block, is_main=False)
        return self._in_the_supplement
