"""A migration's step that Django lacks."""

from typing import Any

from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState
from django.db.migrations.utils import get_references
from django.db.models.utils import make_model_tuple


class MoveModel(Operation):
    """Give a model another app or name, such as from "setups.Decoder" to "decoders.DecoderRow".

    It is one step, so tables and models agree wherever an upgrade is interrupted, and it copies no
    rows. Its migration must depend on every earlier one that names the model.
    """

    def __init__(self, old: str, new: str, **options: str) -> None:
        """`options` are added to its `Meta`."""
        self.old, self.new, self.options = old, new, options

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        key = make_model_tuple(self.old)
        for model, name, field, reference in list(get_references(state, key)):
            if reference.to:
                turned: Any = field.clone()
                turned.remote_field.model = self.new.lower()
                model.fields[name] = turned
        moved = state.models.pop(key)
        moved.app_label, moved.name = self.new.split(".")
        moved.options = {**moved.options, **self.options}
        vars(moved).pop("name_lower", None)
        # Django derives these from the models again when it next needs them.
        vars(state).pop("apps", None)
        vars(state)["_relations"] = None
        state.add_model(moved)

    def database_forwards(
        self, app_label: str, schema_editor: Any, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        _rename(
            schema_editor, from_state.apps.get_model(self.old), to_state.apps.get_model(self.new)
        )

    def database_backwards(
        self, app_label: str, schema_editor: Any, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        _rename(
            schema_editor, from_state.apps.get_model(self.new), to_state.apps.get_model(self.old)
        )


def _links(model: Any) -> dict[str, Any]:
    """The tables of its many-to-many fields, on either side."""
    return {
        field.name: (field if field.auto_created else field.remote_field).through
        for field in model._meta.get_fields(include_hidden=True)
        if field.many_to_many
    }


def _rename(editor: Any, old: Any, new: Any) -> None:
    links = _links(new)
    editor.alter_db_table(new, old._meta.db_table, new._meta.db_table)
    for name, before in _links(old).items():
        after = links[name]._meta
        editor.alter_db_table(links[name], before._meta.db_table, after.db_table)
        for was, now in zip(before._meta.fields, after.fields, strict=True):
            if was.column != now.column:
                table, first, second = map(
                    editor.quote_name, (after.db_table, was.column, now.column)
                )
                editor.execute(f"ALTER TABLE {table} RENAME COLUMN {first} TO {second}")
