from django.db import migrations, models

from backend.storage.moving import MoveModel


class Migration(migrations.Migration):
    dependencies = [("vision", "0002_safe_by_default"), ("experiments", "0007_layers")]

    operations = [
        MoveModel(
            "vision.Recording",
            "vision.RecordingRow",
            db_table="vision_recording",
            verbose_name="recording",
            default_related_name="recording",
        ),
        migrations.AlterField(
            "recordingrow",
            "setup",
            models.ForeignKey("setups.setuprow", models.PROTECT, related_name="recordings"),
        ),
        MoveModel(
            "vision.Encoder",
            "vision.EncoderRow",
            db_table="vision_encoder",
            verbose_name="encoder",
            default_related_name="encoder",
        ),
        migrations.AlterField(
            "encoderrow",
            "setup",
            models.ForeignKey("setups.setuprow", models.PROTECT, related_name="encoders"),
        ),
        MoveModel(
            "vision.Pathway",
            "vision.PathwayRow",
            db_table="vision_pathway",
            verbose_name="pathway",
            default_related_name="pathway",
        ),
        migrations.AlterField(
            "pathwayrow",
            "setup",
            models.ForeignKey("setups.setuprow", models.PROTECT, related_name="pathways"),
        ),
    ]
