from cohorts.models import Cohort
from qaproject.celery import app
from scoring.accuracy.sampling import weights


@app.task
def reweigh_samples() -> None:
    for cohort in Cohort.objects.filter(backfill=None).select_related("workspace"):
        weights.reweigh(cohort)
