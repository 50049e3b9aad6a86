"""The template that is open, with its sample as the template now reads it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from engine.errors import TieoutError
from engine.ingest.input_file import InputFile
from engine.ingest.sample import Sample, headers_of, read_sample
from engine.render.wording import Wording
from engine.rules.editing import type_of
from engine.rules.template import template_from, template_problems
from engine.workflow.access import Caller
from engine.workflow.documents import value_maps
from engine.workflow.templates import Kept, Use
from pages.widgets.caller import wording
from pages.widgets.edits import Edit
from pages.widgets.inputs import action
from pages.widgets.samples import is_small, last_made, latest_run, run_file, samples


@dataclass(frozen=True)
class Bench:
    """There is no `sample` without a `file`, or while there are `problems`, or a `fault` in reading it."""

    edit: Edit
    words: Wording
    maps: Mapping[str, Mapping[str, str]]
    file: InputFile | None
    problems: list[str]
    headers: tuple[str, ...] = ()
    sample: Sample | None = None
    fault: TieoutError | None = None

    @property
    def types(self) -> dict[str, str]:
        return {name: type_of(name, field) for name, field in self.edit.body["fields"].items()}


def sample_of(caller: Caller, key: str, kept: Kept) -> InputFile | None:
    small = (use for use in kept.uses if is_small(latest_run(caller, use.rule_set.name)))
    return samples().get(key) or _last_file(caller, small)


def offer_last_file(caller: Caller, key: str, kept: Kept) -> None:
    """For a template that has no sample, since its latest run is a large one."""

    def take() -> None:
        if file := _last_file(caller, kept.uses):
            samples()[key] = file

    if any(latest_run(caller, use.rule_set.name) for use in kept.uses):
        action("Use the latest run's file", key, take)


def _last_file(caller: Caller, uses: Iterable[Use]) -> InputFile | None:
    return next(filter(None, (run_file(caller, use.rule_set.name, use.source) for use in uses)), None)


def bench_for(caller: Caller, edit: Edit, file: InputFile | None) -> Bench:
    maps, words = value_maps(caller), wording()
    inputs = id(edit), repr((edit.body, maps, words.labels)), file and file.sha256
    return last_made(
        "bench", inputs, lambda: _read(Bench(edit, words, maps, file, template_problems(edit.body)))
    )


def _read(bench: Bench) -> Bench:
    if (file := bench.file) is None:
        return bench
    body = bench.edit.body
    # While a field is half made, the file's columns are still there to choose from.
    template = template_from({"name": "", "fields": {}} if bench.problems else body)
    try:
        sample = None if bench.problems else read_sample(template, file, bench.maps)
    except TieoutError as fault:
        bench, sample = replace(bench, fault=fault), None
    if sample:
        return replace(bench, sample=sample, headers=sample.headers)
    with suppress(TieoutError):
        return replace(bench, headers=headers_of(template, file))
    return bench
