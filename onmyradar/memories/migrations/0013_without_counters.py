from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0012_carry_counts_over")]

    operations = [migrations.DeleteModel(name="Arrivals"), migrations.DeleteModel(name="Recalls")]
