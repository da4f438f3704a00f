"""The step from touches to journeys, and the aggregates of journeys. Both engines run these."""

from math import log
from typing import Any

import ibis
import pyarrow as pa

from apportion.journeys.logs import engines, same_day
from apportion.journeys.logs.census import Census
from apportion.journeys.logs.rows import coded
from apportion.journeys.logs.sort_keys import SortKeys
from apportion.journeys.settings import VISIT_MINUTES, JourneySettings


class Queries:
    def __init__(
        self,
        connection: Any,
        census: Census,
        settings: JourneySettings,
        late: same_day.LateTouches | None,
    ) -> None:
        self.steps, self._settings, self._late = SortKeys(census), settings, late
        codes = census.codes
        if late:
            codes = codes.assign(chance=late.chances[codes["code"]])
        self._codes = engines.upload(connection, pa.Table.from_pandas(codes))
        days = settings.look_back_days
        self._window = min(round(days * self.steps.day), 2**62) if days else None

    def journeys(self, rows: Any) -> Any:
        """A row a journey: user, number, steps, converted, end, value and traits.

        A conversion that no touch came before has no steps.
        """
        touches = self._split(rows)
        if self._window is not None:
            time = self.steps.time_of(touches.step)
            latest = touches.is_touch.ifelse(time, None).max().over(group_by=["user", "number"])
            touches = touches.mutate(is_touch=touches.is_touch & (latest - time <= self._window))
        more = {name: touches[name].max(where=touches.is_first) for name in _traits(rows)}
        if self._settings.value:
            more["value"] = touches.value.sum(where=touches.converted == 1).fill_null(0.0)
        journeys = touches.group_by("user", "number").aggregate(
            steps=touches.step.collect(where=touches.is_touch),
            converted=touches.converted.max(),
            end=self.steps.time_of(touches.step.max()),
            **more,
        )
        journeys = journeys.filter((journeys.steps.length() > 0) | (journeys.converted == 1))
        # Spark cannot collect in order, so the steps are sorted afterwards.
        return journeys.mutate(user=journeys.user.cast("string"), steps=journeys.steps.sort())

    def sample(self, journeys: Any, fraction: float) -> Any:
        """The journeys of the same users on every engine."""
        return journeys.filter(journeys.user.hexdigest("md5") < f"{int(fraction * 16**8):08x}")

    def paths(self, journeys: Any) -> Any:
        """Journeys by path, and by how many leading touches are too old for the rules."""
        journeys = journeys.filter(journeys.steps.length() > 0)
        keys = {"path": journeys.steps.map(lambda step: self.steps.code_of(step).cast("int16"))}
        if self._window is not None:
            stale = journeys.steps.filter(
                lambda s: journeys.end - self.steps.time_of(s) > self._window
            )
            keys["stale"] = stale.length()
        value = {"value": journeys.value.sum()} if self._settings.value else {}
        return journeys.group_by(**keys).aggregate(
            converted=journeys.converted.sum(), journeys=journeys.count(), **value
        )

    def time_decay(self, journeys: Any) -> Any:
        """By channel, the time decay rule's credit and the sum of its squares."""
        converters = journeys.filter(journeys.converted == 1, journeys.steps.length() > 0)
        touches = converters.select(
            "user",
            "number",
            "end",
            latest=self.steps.time_of(converters.steps.maxs()),
            value=converters.value if self._settings.value else 1.0,
            step=converters.steps.unnest(),
        )
        time = self.steps.time_of(touches.step)
        rate = log(2) / (self._settings.half_life * self.steps.day)
        weight = ((time - touches.latest).cast("float64") * rate).exp()
        touches = touches.mutate(code=self.steps.code_of(touches.step), time=time, weight=weight)
        if self._window is not None:
            touches = touches.filter(touches.end - touches.time <= self._window)
        met = touches.group_by("user", "number", "code").aggregate(
            weight=touches.weight.sum(), value=touches.value.max()
        )
        met = met.mutate(share=met.weight / met.weight.sum().over(group_by=["user", "number"]))
        return met.group_by("code").aggregate(
            conversions=met.share.sum(),
            conversions_variance=(met.share**2).sum(),
            value=(met.share * met.value).sum(),
            value_variance=((met.share * met.value) ** 2).sum(),
        )

    def _packed(self, rows: Any, *, may_be_late: bool = True) -> Any:
        rows = coded(rows, self._codes, self._settings)
        if self._late and may_be_late:
            rows = same_day.with_late(rows, self._late, self.steps.start, self._carried(rows))
        else:
            rows = rows.mutate(is_late=False)
        rows = self.steps.packed(rows)
        converted = rows.converted.cast("int32")
        return rows.select("user", "step", *self._carried(rows), converted=converted)

    def _split(self, rows: Any) -> Any:
        """The packed rows, each with the number of its journey among its user's."""
        needs_order = self._settings.traits or self._settings.merges_repeats
        if needs_order or rows.get_backend().name != "duckdb":
            return self._numbered(self._packed(rows))
        # Most rows come before any conversion of their user's, and so need no sorting.
        firsts = rows.filter(rows.converted).group_by("user").aggregate(since=rows.time.min())
        is_later = [rows.user == firsts.user, rows.time >= firsts.since]
        early = self._packed(rows.anti_join(firsts, is_later), may_be_late=False)
        early = early.mutate(is_touch=True, number=ibis.literal(1, "int32"))
        return early.union(self._numbered(self._packed(rows.semi_join(firsts, is_later))))

    def _numbered(self, rows: Any) -> Any:
        order = ["step", *self._carried(rows)]
        so_far = ibis.window(group_by="user", order_by=order, preceding=None, following=0)
        in_order = ibis.window(group_by="user", order_by=order)
        code = self.steps.code_of(rows.step)
        is_touch = code != self.steps.no_channel
        if self._settings.merges_repeats:
            is_repeated = code.lead().over(in_order) == code
            if self._settings.repeats == "visits":
                time = self.steps.time_of(rows.step)
                is_repeated &= (
                    time.lead().over(in_order) - time <= self.steps.day * VISIT_MINUTES // 1440
                )
            is_touch &= ~is_repeated.fill_null(False) | (rows.converted == 1)
        first = {"is_first": rows.converted.lag().over(in_order).fill_null(1) == 1}
        return rows.mutate(
            is_touch=is_touch,
            number=(rows.converted.sum().over(so_far) - rows.converted + 1).cast("int32"),
            **(first if self._settings.traits else {}),
        )

    def _carried(self, rows: Any) -> list[str]:
        return [*(["value"] if self._settings.value else []), *_traits(rows)]


def _traits(rows: Any) -> list[str]:
    return [name for name in rows.columns if name.startswith("trait_")]
