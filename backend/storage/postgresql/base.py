from django.db.backends.postgresql import base

LOCK = int.from_bytes(b"optoscr")


class DatabaseWrapper(base.DatabaseWrapper):
    """Transactions take turns, so what one has checked still holds when it writes.

    They last milliseconds, and reading needs none.
    """

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if not autocommit:
            with self.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK])
