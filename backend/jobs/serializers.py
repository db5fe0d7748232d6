from rest_framework import serializers

from backend.jobs.models import Job, Resumable, Status

JOB_FIELDS = ("status", "stage", "progress", "remaining_s", "error")


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = JOB_FIELDS


class ResumableSerializer[Row: Resumable](serializers.ModelSerializer[Row]):
    setup = serializers.CharField(source="setup.name")
    owner = serializers.CharField(source="owner.username", allow_null=True)
    status = serializers.ChoiceField(Status.values, source="state.status")
    stage = serializers.CharField(source="state.stage")
    progress = serializers.FloatField(source="state.progress")
    remaining_s = serializers.FloatField(source="state.remaining_s", allow_null=True)
    error = serializers.CharField(source="state.error")
