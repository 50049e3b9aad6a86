"""What a scored tier makes of the open rows: matches, suggestions and mismatches, each with its evidence."""

from dataclasses import replace

import numpy as np
import polars as pl

from engine.match.matches import TierResult, from_sets
from engine.match.scored.choice import DIGITS, Chances, chances_of, chosen
from engine.match.scored.entries import Entries, entries_of
from engine.match.scored.explanations import Evidence, Explanations
from engine.match.scored.listing import with_the_rest
from engine.match.scored.points import Floats, added, odds
from engine.match.scored.search.equal import equal_amounts
from engine.match.scored.shifts import may_be_shifted
from engine.match.scored.weighing import (
    RARE_POINTS,
    UNUSUAL_POINTS,
    Weighing,
    lag_rarity,
    rests_on_a_price,
    weigh,
)
from engine.match.sides import Sides
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.model.frames import evidence as columns
from engine.model.frames.columns import ROW
from engine.model.frames.evidence import (
    DIFFERENCES,
    KNOWN_DIFFERENCES,
    AmountEvidence,
    NameEvidence,
    ReferenceEvidence,
)
from engine.rules.tier import Tier

MOST_IF_IN_DOUBT = 0.98  # for what a person must look at, whatever its points
MOST_IF_ONLY_A_PRICE = 0.8
MOST_IF_ANOTHER_PAYMENT = 0.5
LEAST_FOR_A_MISMATCH = 0.95
MAX_RUNNERS_UP = 3
LEAST_FOR_A_RUNNER_UP = 0.001


def scored_matches(sides: Sides, tier: Tier, open_rows: Mask) -> TierResult:
    entries = entries_of(sides, tier, open_rows)
    evidence, lag = Evidence(entries), tier.weights.usual_lag
    found = with_the_rest(evidence, tier.weights, equal_amounts(evidence, tier.weights))
    weighing = weigh(entries, tier.weights, found)
    chances = chances_of(entries, found, weighing.total, lag)
    taken, probability = chosen(entries, found, chances)
    in_doubt = weighing.contradicted[taken] | chances.rough[taken]
    in_doubt |= _strands_a_partner(entries, found, weighing, taken)
    is_usual_part = (found.name == NameEvidence.partly) & (tier.weights.name["partly"] > RARE_POINTS)
    has_only_a_price = rests_on_a_price(found) & ~is_usual_part
    is_weak = weighing.contradicted[taken] & has_only_a_price[found.first[taken]]
    is_shifted = may_be_shifted(entries, found, weighing, taken)
    in_doubt |= is_shifted
    most = np.select(
        [_may_be_another_payment(evidence, found, weighing)[taken], is_weak | is_shifted, in_doubt],
        [MOST_IF_ANOTHER_PAYMENT, MOST_IF_ONLY_A_PRICE, MOST_IF_IN_DOUBT],
        1,
    )
    most = np.minimum(most, _with_no_rival(entries, found, weighing)[taken])
    probability = _if_related(tier, np.minimum(probability, most))
    kind = found.amount[found.first[taken]]
    is_quoted = found.reference[found.first[taken]] == ReferenceEvidence.same
    is_accepted = np.where(
        is_quoted, *(_is_one_of(kind, set(each)) for each in (tier.differences, KNOWN_DIFFERENCES))
    )
    is_mismatch = _is_one_of(kind, set(DIFFERENCES)) & ~is_accepted
    is_named = is_quoted | (found.name[found.first[taken]] >= NameEvidence.alike)
    is_sure = (probability >= LEAST_FOR_A_MISMATCH) & (is_named | (kind != AmountEvidence.other))
    # Where the stage allocates, rows that belong together and differ in amount are a part payment.
    wanted = ~is_mismatch | (is_sure & (not sides.stage.allocates))
    taken, probability, kind, is_mismatch = (
        taken[wanted],
        probability[wanted],
        kind[wanted],
        is_mismatch[wanted],
    )
    which, entry = found.where(arrays.marked(taken, len(found))).members
    place, rows = entries.rows_of(entry)
    matches, fee = from_sets(sides, rows, which[place]), found.fee[found.first[taken]]
    suggested = (probability < float(tier.threshold)) | in_doubt[wanted] | _is_one_of(kind, set(DIFFERENCES))
    suggested |= tier.outcome == "suggested"
    matches = replace(matches, fee=fee, difference=matches.difference + fee, suggested=suggested)
    lines = _evidence(found, weighing, taken, probability).hstack(_rarities(entries, found, taken))
    lines = lines[matches.which].with_columns(place=rows)
    asked = entry[(suggested & ~is_mismatch)[which]]
    return TierResult(
        matches,
        exhausted=_crowded_out(entries, found, chances, entry),
        approximated=_groups(found.where(chances.rough), len(entries)),
        mismatched=rows[is_mismatch[matches.which]],
        evidence=lines.join(_runners_up(entries, found, chances, taken, asked), on="place", how="left"),
    )


def _may_be_another_payment(evidence: Evidence, found: Explanations, weighing: Weighing) -> Mask:
    """A party's recurring amount, on a date that speaks against the pair, may as well be another payment."""
    recurs = ~(evidence.is_sole_amount[found.anchor] & evidence.is_sole_amount[found.part])
    is_pair = (found.amount <= AmountEvidence.fee) & (found.reference != ReferenceEvidence.same)
    is_a_partys = (recurs & is_pair & (found.name >= NameEvidence.alike))[found.first]
    return np.asarray(is_a_partys & weighing.contradicted & (weighing.lag <= RARE_POINTS))


def _strands_a_partner(entries: Entries, found: Explanations, weighing: Weighing, taken: Ints) -> Mask:
    """Reversals and untimely pairs, of an entry that fits one which the other side has left over.

    A credit note is as like its invoice whether or not the other side has that invoice too. And a reminder
    that is booked as an invoice may quote the number which the invoice's own entry lacks.
    """
    which, entry = found.members
    is_used = arrays.marked(entry[arrays.marked(taken, len(found))[which]], len(entries))
    kind, line = found.amount[found.first], found.first[taken]
    fits = (kind <= AmountEvidence.fee) & (weighing.total > 0)

    def strands(fitting: Mask) -> Mask:
        a, b = (each[found.first[fitting]] for each in (found.anchor, found.part))
        is_wanted = arrays.marked(np.append(a[~is_used[b]], b[~is_used[a]]), len(entries))
        return np.asarray(is_wanted[found.anchor[line]] | is_wanted[found.part[line]])

    is_reversal = kind[taken] >= AmountEvidence.reversal_in_a
    is_untimely = fits[taken] & (weighing.lag[taken] <= UNUSUAL_POINTS)
    return np.asarray((is_reversal & strands(fits)) | (is_untimely & strands(fits & ~weighing.contradicted)))


def _with_no_rival(entries: Entries, found: Explanations, weighing: Weighing) -> Floats:
    """Each one's probability at best. Those of its copies add up to how many hold, which can be more."""
    which, entry = found.members
    doublings = added(which, np.log2(np.bincount(entries.copy)[entries.copy[entry]]), len(found))
    return np.asarray(1 / (1 + odds(-weighing.total.clip(min=0)) / np.exp2(doublings)))


def _if_related(tier: Tier, probability: Floats) -> Floats:
    """No rows belong together unless their files do."""
    return (probability * float(tier.related)).round(DIGITS)


def _is_one_of(kind: Ints, names: set[str]) -> Mask:
    return np.isin(kind, [AmountEvidence[name] for name in names])


def _evidence(found: Explanations, weighing: Weighing, taken: Ints, probability: Floats) -> pl.DataFrame:
    """A set's finding is the best among its parts."""
    parts = weighing.start, weighing.amount, weighing.lag, weighing.name, weighing.reference
    findings = (
        arrays.greatest(found.which, each, len(found)) for each in (found.amount, found.name, found.reference)
    )
    return pl.DataFrame(
        [
            pl.Series(columns.PROBABILITY, probability),
            *(
                pl.Series(name, list(words.__members__), pl.Enum(list(words.__members__))).gather(
                    codes[taken]
                )
                for (name, words), codes in zip(columns.FINDINGS.items(), findings, strict=True)
            ),
            *(
                pl.Series(name, part[taken], pl.Int32)
                for name, part in zip(columns.POINTS, parts, strict=True)
            ),
            pl.Series(columns.CONTRADICTED, weighing.contradicted[taken]),
        ]
    )


def _rarities(entries: Entries, found: Explanations, taken: Ints) -> list[pl.Series]:
    """With these, an auditor can work each match's points out from the rule set's weights."""
    lag = lag_rarity(entries, found)
    texts = (
        arrays.total(found.which, each, len(found)) for each in (found.name_rarity, found.reference_rarity)
    )
    parts = zip(columns.RARITIES, (found.amount_rarity[found.first], lag, *texts), strict=True)
    return [pl.Series(name, part[taken], pl.Int32) for name, part in parts]


def _runners_up(
    entries: Entries, found: Explanations, chances: Chances, taken: Ints, asked: Ints
) -> pl.DataFrame:
    """For each asked entry, its other explanations, as the rows of each side that are in them."""
    which, entry = found.members
    is_rival = (chances.probability >= LEAST_FOR_A_RUNNER_UP) & ~arrays.marked(taken, len(found))
    is_asked = is_rival[which] & arrays.marked(asked, len(entries))[entry]
    in_rivals = arrays.marked(which[is_asked], len(found))[which]
    place, rows = entries.rows_of(entry[in_rivals])
    source_rows = pl.concat([entries.sides.a[ROW], entries.sides.b[ROW]]).cast(pl.UInt32)
    members = pl.DataFrame(
        {
            "which": which[in_rivals][place],
            "other": entries.side[entry[in_rivals]][place],
            "rows": source_rows.gather(rows),
        }
    )
    rivals = pl.DataFrame(
        {
            "which": which[is_asked],
            "other": 1 - entries.side[entry[is_asked]],
            "place": entries.row[entry[is_asked]],
            "chance": _if_related(entries.tier, chances.probability[which[is_asked]]),
        }
    )
    sided = members.group_by("which", "other").agg(pl.col("rows").sort())
    own = sided.select("which", other=1 - pl.col("other"), own="rows")
    rivals = rivals.join(sided, on=["which", "other"]).join(own, on=["which", "other"])
    best = rivals.sort("chance", "which", descending=[True, False]).group_by("place")
    return best.agg(
        pl.col("rows").head(MAX_RUNNERS_UP).alias(columns.RUNNERS_UP),
        pl.col("own").head(MAX_RUNNERS_UP).alias(columns.RUNNERS_UP_OWN),
        pl.col("chance").head(MAX_RUNNERS_UP).alias(columns.RUNNERS_UP_PROBABILITY),
    )


def _crowded_out(entries: Entries, found: Explanations, chances: Chances, used: Ints) -> Ints:
    """Rows of groups that were too large, which are more likely than not to have a partner, and got none."""
    which, entry = found.members
    likely = np.bincount(entry, (chances.probability * chances.rough)[which], len(entries)) > 0.5
    return entries.rows_of(np.flatnonzero(likely & ~arrays.marked(used, len(entries))))[1]


def _groups(found: Explanations, size: int) -> int:
    return (
        len(np.unique(arrays.components(found.anchor, found.part, size)[found.anchor])) if len(found) else 0
    )
