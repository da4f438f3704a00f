"""A project's report."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from apportion.analyses import KEYS, Analysis, every, load
from apportion.analyses.budget import returns_for
from apportion.errors import InputError
from apportion.projects.contents import UNTITLED
from apportion.projects.datasets import Dataset
from apportion.projects.project import Project
from apportion.projects.refresh import refresh_of
from apportion.projects.scenarios import Scenarios, has_scenarios
from apportion.projects.triangulation import other_sources, triangulation_of
from apportion.projects.words import words_of
from apportion.report.blocks import Section
from apportion.report.overview import DEFAULT_TITLE, Report
from apportion.results import Progress, no_progress


def reportable(project: Project) -> Iterator[Analysis[Any, Any]]:
    """The analyses that can run, and those that have a part to report even if they cannot."""
    runnable = {analysis.key for analysis in project.runnable()}
    for analysis in (each for each in every() if each.root.key in runnable):
        if analysis.key in runnable or analysis.implementation.part_section:
            yield analysis


def project_report(
    project: Project,
    progress: Progress = no_progress,
    *,
    title: str = "",
    keys: Collection[str] = KEYS,
) -> Report:
    """A section for each of these analyses that has a result, and a note on each that has none."""
    sections, notes = {}, []
    begun = {*project.datasets, *(analysis.key for analysis in reportable(project))}
    for key in (key for key in KEYS if key in keys and key in begun):
        analysis = load(key)
        try:
            sections[key] = analysis.section(project.result(analysis, progress))
        except InputError as error:
            part_section = analysis.implementation.part_section
            if part_section and analysis.builds_on:
                with suppress(InputError):
                    parent = project.result(analysis.builds_on, progress)
                    sections[key] = part_section(parent, project.choices.get(key, {}))
            rest = "The rest of " if key in sections else ""
            notes.append(f"{rest}“{analysis.title}” is not in this report. {error}")
        else:
            if analysis.key in project.datasets:
                notes += _provenance(analysis.title, project.datasets[analysis.key])
    if "budget" in sections:
        sections["budget"] = _with_scenarios(project, sections["budget"])
        sections["budget"] = _with_other_rois(project, sections["budget"], sections)
    if home := next((key for key in ("budget", "drivers") if key in sections), None):
        sections[home] = _with_refresh(project, sections[home])
    if not sections:
        raise InputError(" ".join(["There is no finished analysis to report.", *notes]))
    # A project is named after its first file until the user names it, and that is no title.
    stems = (PurePath(file.name).stem for data in project.datasets.values() for file in data.files)
    named = DEFAULT_TITLE if project.name in (UNTITLED, *stems) else project.name
    return Report(title.strip() or named, _comparable(project, sections), notes)


def _with_scenarios(project: Project, section: Section) -> Section:
    from apportion.drivers.budget import BudgetResult, ReturnsResult
    from apportion.report import scenarios as shown

    found = section.result
    plan = found if isinstance(found, BudgetResult) else None
    returns = plan.returns if plan else found
    if not has_scenarios(project) or not isinstance(returns, ReturnsResult):
        return section
    kept, blocks, findings = Scenarios(project, returns), [*section.blocks], [*section.findings]
    compared = {}
    for name in kept.comparable(plan.reference) if plan else ():
        assert plan
        try:
            compared[name] = kept.outcome(plan, name)
        except InputError as error:
            findings.append(f"The scenario “{name}” cannot be compared. {error}")
    blocks += shown.comparison(plan, compared) if plan and compared else ()
    if len(others := kept.for_other_periods(plan.reference if plan else None)):
        blocks.append(shown.other_periods(others))
    for name, actuals in kept.actuals():
        blocks += shown.actuals(name, actuals)
        findings.append(f"“{name}”: {getattr(actuals.summary, 'marked', actuals.summary)}")
    return replace(section, blocks=tuple(blocks), findings=tuple(findings))


def _with_other_rois(project: Project, section: Section, reported: Collection[str]) -> Section:
    """They follow the mix model's own ROIs, and their checks count in the report's verdict."""
    from apportion.drivers.budget import BudgetResult, ReturnsResult
    from apportion.report.triangulation import triangulation_blocks

    returns = section.result.returns if isinstance(section.result, BudgetResult) else section.result
    assert isinstance(returns, ReturnsResult)
    sources = [analysis for analysis in other_sources(project) if analysis.key in reported]
    if not (found := triangulation_of(project, returns, sources)):
        return section
    after = next((j + 1 for j, block in enumerate(section.blocks) if block.leads), 0)
    blocks = (*section.blocks[:after], *triangulation_blocks(found), *section.blocks[after:])
    return replace(
        section,
        result=replace(section.result, checks=(*section.result.checks, *found.checks)),
        blocks=blocks,
        findings=section.findings + (found.summary,) * bool(found.channels),
    )


def _with_refresh(project: Project, section: Section) -> Section:
    from apportion.report.refresh import refresh_blocks

    fitted = project.result(load("drivers"))
    if not (refresh := refresh_of(project, fitted)):
        return section
    value = None
    with suppress(InputError):  # Without returns, ROI is in the target's own unit.
        value = returns_for(fitted, project.choices.get("budget", {})).value
    blocks = refresh_blocks(refresh, value)
    findings = (*section.findings, refresh.summary)
    return replace(section, blocks=(*section.blocks, *blocks), findings=findings)


def _comparable(project: Project, sections: Mapping[str, Section]) -> list[Section]:
    """Each sample is a business of its own, so only one business's channels are compared."""
    business = {key: project.datasets[load(key).root.key].sample for key in sections}
    views = Counter(business[key] for key, section in sections.items() for _ in section.channels)
    compared = max(views, key=views.__getitem__, default=None)
    return [
        replace(
            section,
            analysis=key,
            channels=section.channels if business[key] == compared else (),
            words=words_of(project, load(key).root.key),
        )
        for key, section in sections.items()
    ]


def _provenance(title: str, dataset: Dataset) -> Iterator[str]:
    kind = "the simulated sample " if dataset.sample else ""
    yield f"“{title}” rests on {kind}{dataset.source}, with {len(dataset.table):,} rows."
    yield from dataset.notes
    yield from map(str, dataset.steps)
