from collections import Counter
from typing import Any

from rest_framework import serializers

from cohorts.calls.transcript import InvalidCall, storable
from cohorts.changes import CriterionFields, MetricFields
from cohorts.models import Cohort, Criterion, MetricSetting
from cohorts.rubric import MAX_CRITERIA, METRICS, Examples
from qaproject.common.api import NoUnknownFields
from scoring.results.facets import Facet
from scoring.results.rollups import totals


class WholeList(serializers.ListSerializer):
    """A list is replaced whole, so even in a PATCH each item needs its name."""

    def validate(self, attrs: list[dict[str, Any]]) -> list[dict[str, Any]]:
        names = Counter(item.get("name") for item in attrs)
        if None in names:
            raise serializers.ValidationError("Each item needs a name.")
        if repeated := [name for name, count in names.items() if count > 1]:
            raise serializers.ValidationError(f"The name {repeated[0]!r} is used twice.")
        return attrs


class CriterionSerializer(NoUnknownFields, serializers.ModelSerializer):
    class Meta:
        model = Criterion
        fields = list(CriterionFields.__annotations__)
        extra_kwargs = {"key": {"required": False}}
        list_serializer_class = WholeList

    def validate_examples(self, examples: dict[str, list[str]]) -> dict[str, list[str]]:
        return Examples.model_validate(examples).model_dump(mode="json")


class MetricSerializer(NoUnknownFields, serializers.ModelSerializer):
    name = serializers.ChoiceField(list(METRICS))

    class Meta:
        model = MetricSetting
        fields = list(MetricFields.__annotations__)
        extra_kwargs = {"threshold": {"allow_null": True}}
        list_serializer_class = WholeList


class StepSettingsSerializer(NoUnknownFields):
    enabled = serializers.BooleanField(source="step_review_enabled", required=False)
    prompt = serializers.CharField(
        source="step_prompt", required=False, allow_null=True, allow_blank=True, max_length=20_000
    )

    def validate_prompt(self, prompt: str | None) -> str:
        return prompt or ""

    def to_representation(self, instance: Cohort) -> dict[str, Any]:
        return {"enabled": instance.step_review_enabled, "prompt": instance.step_prompt or None}


class CohortSerializer(NoUnknownFields, serializers.ModelSerializer):
    criteria = CriterionSerializer(many=True, required=False, max_length=MAX_CRITERIA)  # type: ignore[call-arg]
    metrics = MetricSerializer(many=True, required=False)
    step_review = StepSettingsSerializer(source="*", required=False)
    calls_analyzed = serializers.IntegerField(read_only=True)
    average_score = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = Cohort
        fields = [
            "id",
            "name",
            "enabled",
            "agents",
            "agent_versions",
            "start_date",
            "end_date",
            "min_duration_seconds",
            "max_duration_seconds",
            "include_voicemail",
            "disconnection_reasons",
            "extraction_filters",
            "sample_rate",
            "boost_new_versions",
            "weekly_max",
            "pass_threshold",
            "criteria",
            "metrics",
            "step_review",
            "context",
            "critical_tags",
            "judge_model",
            "rescore_window_days",
            "rubric_version",
            "calls_analyzed",
            "average_score",
            "created_at",
        ]

    def to_internal_value(self, data: Any) -> Any:
        try:
            return super().to_internal_value(storable(data))
        except InvalidCall as error:
            raise serializers.ValidationError({"non_field_errors": error.errors["call"]}) from None

    def to_representation(self, instance: Cohort) -> dict[str, Any]:
        scored = totals(instance, [Facet.SCORED]).get(Facet.SCORED)
        vars(instance).update(calls_analyzed=scored.calls, average_score=scored.mean())
        return super().to_representation(instance)
