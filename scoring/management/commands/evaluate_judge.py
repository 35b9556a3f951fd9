import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from qaproject.workspaces.models import Workspace
from scoring.accuracy.evaluation.labelled import BadLabelledFile, read_labelled
from scoring.accuracy.evaluation.measurement import Scorecard, SubjectFigures, judge_labelled
from scoring.judge.text import counted, shortened
from scoring.pipeline.judges import Judge, judge_at
from scoring.pipeline.servers import LlmServer, operator_server, server_for

ROW = "{:>8}  {:>6}  {:>13}  {:>13}  {:>9}  {}"


class Command(BaseCommand):
    help = "Runs the configured judge over labelled calls and prints kappa, misses and false alarms. Stores no result."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help='JSON Lines of calls, each with its "labels"')
        parser.add_argument("--labels", type=Path, metavar="FILE", help="the labels apart, by external_id")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--offline", action="store_true", help="measure the offline judge even if a key is set")
        which.add_argument("--workspace", metavar="SLUG", help="measure this workspace's judge")
        parser.add_argument("--model", help="another model at the same address")
        parser.add_argument("--limit", type=int, metavar="N", help="only the first N labelled calls")
        parser.add_argument("--disagreements", action="store_true", help="list each, with the judge's reason")
        parser.add_argument("--json", action="store_true", help="print one JSON object instead")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["limit"] is not None and options["limit"] < 1:
            raise CommandError("--limit must be at least 1.")
        workspace = _workspace(options["workspace"]) if options["workspace"] else None
        judge = judge_at(_chosen_server(options, workspace))
        try:
            calls = read_labelled(options["file"], options["labels"])
        except BadLabelledFile as error:
            raise CommandError(str(error)) from None
        labelled = [each for each in calls if not each.labels.is_empty]
        chosen, scorecard = labelled[: options["limit"]], Scorecard()
        outcomes = judge_labelled(chosen, judge, workspace)
        for outcome in tqdm(outcomes, total=len(chosen), unit="call", leave=False, disable=None):
            scorecard.add(outcome)
        report = self._print_json if options["json"] else self._print_table
        report(scorecard, judge, len(calls) - len(labelled), options["disagreements"])
        if scorecard.errors:
            failed = counted(scorecard.errors.total(), "call")
            raise CommandError(f"The judge gave no answer for {failed}, which the figures leave out.")

    def _print_table(self, found: Scorecard, judge: Judge, unlabelled: int, in_detail: bool) -> None:
        write = self.stdout.write
        write(f"Judge: {judge.model or 'offline (English only)'}")
        write(f"Calls: {found.judged} judged, {found.errors.total()} judge errors, {unlabelled} without labels")
        for message, count in found.errors.most_common():
            write(f"  {count}: {message}")
        if judge.server:
            write(f"Tokens: {found.prompt_tokens:,} prompt, {found.completion_tokens:,} completion")
        if found.comparisons:
            write("\n" + ROW.format("Compared", "Kappa", "Misses", "False alarms", "Undecided", "Label"))
            write("\n".join(map(_row, found.figures)))
            write("\nA miss passes a labelled failure. A false alarm fails a labelled pass.")
        for each in found.disagreements if in_detail else ():
            write(f"\n{each.external_id}: {shortened(each.subject)}")
            write(f"  Labelled {each.label}, judged {each.verdict}. {shortened(each.reason, 500)}")

    def _print_json(self, found: Scorecard, judge: Judge, unlabelled: int, in_detail: bool) -> None:
        report = {
            "judge": judge.kind,
            "model": judge.model or None,
            "judge_version": judge.version,
            "judged": found.judged,
            "errors": found.errors,
            "unlabelled": unlabelled,
            "prompt_tokens": found.prompt_tokens,
            "completion_tokens": found.completion_tokens,
            "figures": list(map(asdict, found.figures)),
        }
        details = {"disagreements": list(map(asdict, found.disagreements))} if in_detail else {}
        self.stdout.write(json.dumps(report | details))


def _workspace(slug: str) -> Workspace:
    workspace = Workspace.objects.filter(slug=slug).first()
    if workspace is None:
        raise CommandError(f"There is no workspace {slug!r}.")
    return workspace


def _chosen_server(options: dict[str, Any], workspace: Workspace | None) -> LlmServer | None:
    server = None if options["offline"] else server_for(workspace) if workspace else operator_server()
    if not options["model"]:
        return server
    if server is None:
        raise CommandError("--model needs an LLM judge. Set OPENAI_API_KEY, and leave out --offline.")
    return replace(server, model=options["model"])


def _row(each: SubjectFigures) -> str:
    return ROW.format(
        each.compared,
        "-" if each.kappa is None else f"{each.kappa:.2f}",
        f"{each.misses} of {each.labelled_failures}",
        f"{each.false_alarms} of {each.labelled_passes}",
        each.undecided,
        shortened(each.subject, 70),
    )
