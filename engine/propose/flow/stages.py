"""A flow's plan as a rule set. Each stage is proposed as for two files, from the rows that reach it."""

from dataclasses import replace

import polars as pl

from engine.propose.currencies import RatesAtHand
from engine.propose.drafts import Draft
from engine.propose.files import propose_between
from engine.propose.flow import sentences
from engine.propose.flow.charges import NETS, checks_of
from engine.propose.flow.order import roles_of
from engine.propose.flow.plan import Plan
from engine.propose.flow.routes import Route
from engine.propose.flow.ties import Tie, only
from engine.propose.invoices import settles_invoices
from engine.propose.names import MAX_NAME_CHARS, label_of
from engine.rules.document import Document
from engine.rules.editing import SIDE_KEYS, unused_name


class UnfoundedStage(Exception):
    """The rows that reach a stage pair no better than chance, so the plan must do without it."""

    def __init__(self, tie: Tie) -> None:
        self.tie = tie


class FlowRules:
    """The stages so far, and the fields that they have given each source's template."""

    def __init__(self, plan: Plan, rates: RatesAtHand) -> None:
        self.plan, self.rates = plan, rates
        self.stages: dict[Tie, Document] = {}
        self.fields: dict[str, Document] = {name: {} for name in plan.sources}
        self.options: Document = {}
        self.routes: dict[tuple[Tie, str], Route] = {}
        self.left_out: dict[Tie, list[str]] = {tie: [] for tie in plan.ties}
        for junction in plan.junctions():
            routes = junction.routes()
            self.routes |= {(tie, junction.draft.source): route for tie, route in routes.items()}
            if not plan.is_in_a_statement(junction.draft.source):
                self.left_out[junction.ties[-1]] += sentences.of_rows_left_out(junction, routes)
        for tie in plan.ties:
            self.stages[tie] = self._stage(tie)
        self._pass_currency_on()

    def _stage(self, tie: Tie) -> Document:
        is_statement = self.plan.is_one_account(tie)
        first, second = self.plan.ends(tie)[:: -1 if is_statement else 1]
        proposal = propose_between(self._reaching(tie, first), self._reaching(tie, second), self.rates)
        if not proposal.is_founded:
            raise UnfoundedStage(tie)
        self.options |= proposal.document
        for source, own in proposal.document["sources"].items():
            self._take_fields(source, own["template"]["fields"])
        stage: Document = proposal.document["stages"][0]
        if self.plan.junction(first, is_outgoing=False).ties:
            # A gateway may quote invoices, but nothing is owed on its rows.
            stage["tiers"] = [tier for tier in stage["tiers"] if not settles_invoices(tier)]
        name = f"{first[:MAX_NAME_CHARS]}_vs_{second[:MAX_NAME_CHARS]}"
        label = f"{label_of(first)} to {label_of(second)}"
        heading: Document = {
            "stage": unused_name(name, [each["stage"] for each in self.stages.values()], "_"),
            "label": unused_name(label, [each["label"] for each in self.stages.values()]),
            "description": "\n".join([*self._sentences(tie, stage), *self.left_out[tie]]),
            "statement": is_statement,
        }
        sides = {key: self._side(tie, stage[key]) for key in SIDE_KEYS}
        return heading | {key: each for key, each in stage.items() if key not in heading} | sides

    def _pass_currency_on(self) -> None:
        """A stage whose files name no currency would be totalled apart from the rest of the flow."""
        naming = {name for name, fields in self.fields.items() if "currency" in fields}
        rows = [self.plan.drafts[name].rows for name in naming]
        codes = {code for own in rows for code in own["currency"].str.to_uppercase().drop_nulls().unique()}
        for tie, stage in self.stages.items():
            if len(codes) == 1 and not naming & tie.rows.keys():
                (code,), source = codes, self.plan.ends(tie)[1]
                self.fields[source]["currency"] = {"value": code}
                naming.add(source)
                told = f"{label_of(source)} names no currency, and is taken to be in {code} like the rest."
                stage["description"] = f"{stage['description']}\n{told}".strip()

    def _reaching(self, tie: Tie, source: str) -> Draft:
        """The fields that earlier stages added are there but blank, so that a new one gets a new name."""
        draft = self.plan.drafts[source]
        for name in [name for name in self.fields[source] if name not in draft.fields]:
            blank = pl.repeat(None, draft.rows.height, dtype=pl.Null, eager=True)
            draft = draft.with_field(name, self.fields[source][name], blank)
        return only(draft, route.rows) if (route := self.routes.get((tie, source))) else draft

    def _take_fields(self, source: str, fields: Document) -> None:
        """A column that one stage needs is needed, though another could do without it."""
        known = self.fields[source]
        known |= {name: f for name, f in fields.items() if name not in known or known[name].get("optional")}

    def _sentences(self, tie: Tie, stage: Document) -> list[str]:
        labels = {each: earlier["label"] for each, earlier in self.stages.items()}
        return [
            sentence
            for side in (stage[key] for key in SIDE_KEYS)
            if (route := self.routes.get((tie, side["source"])))
            for sentence in sentences.of_route(
                self.plan.drafts[side["source"]], route, side.get("amount", "amount"), labels
            )
        ]

    def _side(self, tie: Tie, side: Document) -> Document:
        source = side["source"]
        route = self.routes.get((tie, source))
        if route and route.after:
            earlier, ends = self.stages[route.after], self._sources_in(route.after)
            return side | {"source": f"stage:{earlier['stage']}:unmatched_{'ab'[ends.index(source)]}"}
        if not (route and route.filters):
            return side
        self._need(source, [each["field"] for each in route.filters])
        return side | {"filters": list(route.filters)}

    def _sources_in(self, tie: Tie) -> list[str]:
        """Side A's and side B's, followed back through the stages that feed them."""

        def origin(source: str) -> str:
            if not source.startswith("stage:"):
                return source
            _, name, output = source.split(":")
            earlier = next(each for each in self.stages.values() if each["stage"] == name)
            return origin(earlier[f"side_{output[-1]}"]["source"])

        return [origin(self.stages[tie][key]["source"]) for key in SIDE_KEYS]

    def _need(self, source: str, names: list[str]) -> None:
        self.fields[source] |= {name: self.plan.drafts[source].fields[name] for name in names}

    def document(self) -> Document:
        plan, checks = self.plan, self._checks()
        roles = roles_of(plan.sources, [plan.ends(tie) for tie in plan.ties], plan.places)
        sources = {
            name: {"label": label_of(name), "role": roles[name], "template": self._template(name)}
            for name in plan.sources
        }
        stages = [{key: each for key, each in stage.items() if each != ""} for stage in self.stages.values()]
        name = "_to_".join(each[:MAX_NAME_CHARS] for each in (plan.sources[0], plan.sources[-1]))
        document = self.options | {"name": name, "sources": sources, "stages": stages}
        return document | ({"checks": checks} if checks else {})

    def _template(self, source: str) -> Document:
        return self.plan.drafts[source].template | {"name": source, "fields": self.fields[source]}

    def _checks(self) -> list[Document]:
        paying = {
            source
            for tie, stage in self.stages.items()
            for source, key in zip(self._sources_in(tie), SIDE_KEYS, strict=True)
            if stage[key].get("amount") in NETS
        }
        checks = [check for source in sorted(paying) for check in checks_of(self.plan.drafts[source])]
        for check in checks:
            tested = [each["field"] for rate in check.get("rates", ()) for each in rate["where"]]
            terms = [term.removeprefix("-") for term in check.get("of", ["fee"])]
            self._need(check["source"], tested + terms)
        return checks


def rules_for(plan: Plan, rates: RatesAtHand) -> Document | None:
    """None if no stage is left."""
    while plan.ties:
        try:
            return FlowRules(plan, rates).document()
        except UnfoundedStage as unfounded:
            plan = replace(plan, ties=tuple(tie for tie in plan.ties if tie is not unfounded.tie))
    return None
