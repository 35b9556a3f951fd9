from django.db import migrations

import qaproject.common.encryption


class Migration(migrations.Migration):
    dependencies = [
        ("uploads", "0003_mappings"),
    ]

    operations = [
        migrations.AddField(
            model_name="stagedcall",
            name="aliases",
            field=qaproject.common.encryption.EncryptedTextField(
                blank=True, default="", help_text="Separated by spaces."
            ),
        ),
    ]
