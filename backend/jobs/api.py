from rest_framework import serializers

from backend.jobs.models import Job


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ("status", "stage", "progress", "remaining_s", "error")
