from django.db import models


class Submission(models.Model):
    """The reply to a form, kept for a while in case the same form is sent again."""

    digest = models.CharField(max_length=64, primary_key=True)
    sealed_reply = models.BinaryField()
    sent_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.digest
