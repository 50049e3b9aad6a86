"""Dates that keep partners apart: a lag beyond the window, or day and month read the wrong way round."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from engine.insight.chance import identified
from engine.insight.edits import Fix, source_of, window_option, with_field
from engine.insight.leads import Lead, Scene, within_limits
from engine.insight.words import counted
from engine.match.arrays import Ints
from engine.match.days import NO_DAY
from engine.rules.document import Document
from engine.rules.tier import SIDES, SideName, Tier, Window

LONGEST_LAG = 21  # days beyond the window; a month on lies the next instalment
WEEKEND = 2
MONTHS = 12


def _dated(scene: Scene) -> bool:
    return bool(scene.tier.window or scene.board.date_fields in scene.tier.keys)


def _undated(scene: Scene) -> Tier:
    return replace(
        scene.tier, keys=tuple(k for k in scene.tier.keys if k != scene.board.date_fields), window=None
    )


def _keys_but_the_date(scene: Scene) -> Document:
    kept = _undated(scene).keys
    return {} if kept == scene.tier.keys else {"keys": [list(key) for key in kept]}


def lags(scene: Scene) -> Iterator[Lead]:
    if not _dated(scene) or (lag := _lag(scene)) is None:
        return
    noun, near, far = "business day" if scene.tier.business_days else "day", *sorted(map(abs, lag))
    days = counted(far, noun) if near == far else f"{near} to {counted(far, noun)}"
    options = {"date_window_days": window_option(lag)} | _keys_but_the_date(scene)
    yield Lead(
        kind="settlement_lag",
        title=f"{scene.label('b')} is {days} {'after' if lag.latest > 0 else 'before'} {scene.label('a')}",
        advice="These rows settle outside the tier's window.",
        contest=scene.contest(replace(_undated(scene), window=lag)),
        fix=lambda _: scene.with_tier("lag", f"allows {days}", options),
    )


def _lag(scene: Scene) -> Window | None:
    """The stretch of lags, outside the window, at which far more rows meet than at the others."""
    earliest, latest = scene.tier.window or (0, 0)
    wide = Window(earliest - LONGEST_LAG, latest + LONGEST_LAG)
    found = within_limits(scene.contest(replace(_undated(scene), window=wide)))
    if found is None or not len(found.left):
        return None
    contest, lag = found.contest, np.arange(wide.earliest, wide.latest + 1)
    apart = contest.b.business_day[found.right] - contest.a.business_day[found.left]
    twins = np.minimum(np.bincount(found.twin_a)[found.left], np.bincount(found.twin_b)[found.right])
    count = np.bincount(apart - wide.earliest, twins, len(lag))
    usual = float(np.median(count))
    noise = usual if identified(contest, found.left).all() else usual + 0.25
    count[(earliest <= lag) & (lag <= latest)] = 0
    peak = lag[count.argmax()]
    raised = lag[(count > usual + 4 * np.sqrt(noise)) & ((lag > latest) == (peak > latest))]
    return _stretch(raised, peak) if len(raised) else None


def _stretch(lags: Ints, peak: int) -> Window:
    runs = np.split(lags, np.flatnonzero(np.diff(lags) > WEEKEND + 1) + 1)
    run = next(run for run in runs if peak in run)
    return Window(int(run[0]), int(run[-1]))


def swapped_dates(scene: Scene) -> Iterator[Lead]:
    """Either side, turned round, meets the other. The one at fault has its dates strewn over the year."""
    if not _dated(scene):
        return
    for side in sorted(SIDES, key=lambda each: -_spread(scene, each)):
        name, frame = scene.board.date_fields.of(side), scene.board.frame(side)
        day = pl.col(name).dt
        turned = pl.date(day.year(), pl.when(day.day() <= MONTHS).then(day.day()), day.month())
        frame = frame.with_columns(pl.when(turned != pl.col(name)).then(turned).alias(name))
        yield Lead(
            kind="day_and_month_swapped",
            title=f"Day and month have changed places in {scene.label(side)}",
            advice="Export the file again without opening it in a spreadsheet, or correct its date format.",
            contest=scene.with_rows(side, frame).contest(),
            fix=partial(_turn_format, scene, side),
            least=1,
        )


def _spread(scene: Scene, side: SideName) -> float:
    days = scene.board.day[scene.board.rows(side, scene.open_rows & (scene.board.day != NO_DAY))]
    return float(days.std()) if len(days) else 0.0


def _turn_format(scene: Scene, name: SideName, pairs: int) -> Fix | None:
    rule_set, side = scene.result.rule_set, scene.board.stage.side(name)
    field = side.fields[side.date or ""]
    source, layout = source_of(rule_set, side, field.name), field.format or ""
    turned = "%m".join(part.replace("%m", "%d") for part in layout.split("%d"))
    possible = (scene.result.source_rows[source][field.name].dt.day() <= MONTHS).all()
    if "%d" in layout and "%m" in layout and possible and scene.is_the_rule(pairs):
        return Fix(
            f"Read {field.name} of {source} as {turned}.",
            with_field(rule_set, side, field.name, {"format": turned}),
        )
    return scene.for_review({"date_window_days": None, "business_days": None} | _keys_but_the_date(scene))
