"""A sheet's comments. Viewers see only those that are not internal."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from cohorts.calls.store import masked_text
from qaproject.workspaces.models import Actor
from scoring.models import Result
from scoring.results.locks import lock_result
from scoring.results.models import Comment

MAX_COMMENTS = 200


def comments_of(result: Result, *, internal: bool) -> QuerySet[Comment]:
    """`internal` says whether the reader may see internal comments."""
    return (result.comments.all() if internal else result.comments.filter(internal=False)).order_by("pk")


@transaction.atomic
def add_comment(*, result: Result, text: str, internal: bool, actor: Actor) -> Comment:
    """A comment from the person whose mark stands becomes that mark's note."""
    result = lock_result(result)
    if result.evaluation_id is None:
        # Until then the result may become a skip, and its thread would go with it.
        raise ValidationError("This call has not been judged yet, so it has no thread.")
    comment = append_comment(result, text, internal=internal, author=str(actor))
    if result.override_by == comment.author:
        result.override_note, result.note_is_internal = comment.text, internal
        result.save(update_fields=["override_note", "note_is_internal"])
    return comment


def append_comment(result: Result, text: str, *, internal: bool, author: str) -> Comment:
    """The result is locked. The author's last comment, sent again, is not added twice."""
    workspace, thread = result.cohort.workspace, list(comments_of(result, internal=True))
    text, last = masked_text(workspace, text), next((each for each in thread[::-1] if each.author == author), None)
    if last and (last.text, last.internal) == (text, internal):
        return last
    if len(thread) >= MAX_COMMENTS:
        raise ValidationError(f"A sheet holds at most {MAX_COMMENTS} comments.")
    return result.comments.create(
        workspace=workspace, cohort=result.cohort, author=author, text=text, internal=internal
    )
