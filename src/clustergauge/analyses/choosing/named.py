"""A search for k with one algorithm that the user named or gave."""

from collections.abc import Sequence

from clustergauge.analyses.choosing.algorithms import Algorithm, Search
from clustergauge.analyses.choosing.automatic import unless_unclustered
from clustergauge.analyses.choosing.findings import Extras, Findings
from clustergauge.analyses.choosing.search import Judge
from clustergauge.analyses.choosing.stability import measure_stability


def named_search(
    judge: Judge,
    algorithm: Algorithm,
    ks: Sequence[int],
    search: Search,
    extras: Extras,
    *,
    is_sweep: bool,
    open_ended: bool,
) -> tuple[Findings, list[int]]:
    """Also returns the values of k that were tried, which SenseClusters' delta rule changes."""
    compat, seed = judge.rule_options.compat, search.random_state
    if compat:
        drawn, end = judge.draw_until_delta(algorithm, ks, open_ended=open_ended)
        ks = range(1, len(drawn) + 1)
    else:
        drawn, end = judge.draw(algorithm, ks), None
    count = extras.n_references
    references = judge.references(algorithm, ks, count, seed) if count else None
    judgement = judge.judge(drawn, is_sweep=is_sweep, references=references, delta_end=end)
    findings = Findings.of(judgement, judge.notes)
    if 1 in ks and len(ks) > 1 and not compat:
        findings = unless_unclustered(findings, judge.subject, search)
    if extras.n_resamples:
        chosen = drawn[judgement.candidates.index(findings.chosen)].partition
        stability = measure_stability(judge, algorithm, ks, chosen, extras.n_resamples, seed)
        findings = findings.with_stability(stability)
    return findings, list(ks)
