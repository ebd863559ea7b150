"""Puts the outcome of a training job into words."""

from collections.abc import Iterator, Mapping
from itertools import chain, repeat
from typing import Any

from bot.training.jobs import JobStatus


def summary(report: Mapping[str, Any]) -> str:
    verdict = "is live" if report["promoted"] else "was rejected"
    lines = [f"{report['engine']} {report['version']} {verdict}: {report['reason']}."]
    for kind, after in report["after"].items():
        before = report["before"].get(kind)
        change = (
            f"{before:.3f} → {after:.3f} ({after / before - 1:+.1%})" if before else f"{after:.3f}"
        )
        lines.append(f"Bits per character on {kind} text: {change}")
    lines.append(
        f"{report['tokens']:,} tokens in {report['seconds'] / 60:.1f} minutes "
        f"({report['trained_on']})."
    )
    lines += [f"As served, {name}: {share:.1%}" for name, share in report.get("served", {}).items()]
    return "\n\n".join(["\n".join(lines + report["notes"]), *_samples(report)])


def _samples(report: Mapping[str, Any]) -> Iterator[str]:
    # A worker of release 0.1.0 does not say what it asked.
    probes = chain(report.get("probes", ()), repeat(""))
    for n, (sample, probe) in enumerate(zip(report["samples"][:2], probes, strict=False), 1):
        asked = f", asked “{probe}”" if probe else ""
        cut = sample if len(sample) < 400 else f"{sample[:400]}…"
        yield f"Sample {n} from the new model{asked}:\n{cut}"


def ending(job: JobStatus) -> str:
    if job.status == "finished" and job.report:
        return summary(job.report)
    cause = f"failed. {job.report['error']}" if job.report else "was cancelled."
    return f"Training {job.engine} {cause} The live model keeps serving."
