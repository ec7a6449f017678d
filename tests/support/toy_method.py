"""A whole method in one file, written by following docs/architecture.md."""

from dataclasses import dataclass

from psybooth.analysis.contract import BINARY, Method, Roles, layout
from psybooth.analysis.jobs import FitKind
from psybooth.analysis.methods import register
from psybooth.analysis.numerics.intervals import wilson
from psybooth.analysis.options import TableOptions, takes
from psybooth.analysis.results import Chart, Estimate, Kind, Quantity, Result, Summary

SHARE = Kind("share", "Share of responses 1", scale="bounded")


class ShareOptions(TableOptions):
    skip: int = 0
    """Leave out so many trials at the start."""


@dataclass(frozen=True, repr=False)
class ShareResult(Result):
    share: Estimate
    warnings: list

    def to_dict(self):
        return {"share": self.share.to_dict(), "warnings": self.warnings}

    def quantities(self):
        return [Quantity(SHARE, self.share, main=True)]

    def summary(self):
        return Summary("Share", str(self.share), "Nothing is assumed.", True, [], "We counted.")

    def charts(self):
        return [Chart("share", "The share.", lambda f: f.subplots().bar(0, self.share.value))]


@takes(ShareOptions)
def fit(table, options):
    responses = table["response"].iloc[options.skip :]
    return ShareResult(wilson(responses.sum(), len(responses)), [])


COUNT = FitKind("share", "Share of responses", "share", fit)
fit_share = register(
    Method(
        name="share",
        about="The share of responses that are 1.",
        options=ShareOptions,
        result=fit,
        roles=Roles([layout("response")], codes={"response": (BINARY, "1 or 0")}),
        plan_pool=lambda pool, options: [pool.job(COUNT, pool.rows[["response"]], options)],
        plan_table=lambda table, options, group: [COUNT.job(table, options, group)],
    )
)
