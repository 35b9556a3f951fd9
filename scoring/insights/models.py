from django.db import models


class GroupingFault(models.Model):
    """Why workers cannot load the embedding model, kept here so that the pages can say."""

    embedding_model = models.CharField(primary_key=True, max_length=1000)
    cause = models.TextField()
    at = models.DateTimeField()
