"""A file's columns in their roles: target, features and group."""

from dataclasses import dataclass, replace

from riskbound.cli.output import tell
from riskbound.core.errors import InputError
from riskbound.readers.files import read_table
from riskbound.readers.options import ReadOptions
from riskbound.readers.table import Column, Table, spell


@dataclass(frozen=True)
class Roles:
    """The columns of one file."""

    features: Table
    target: Column
    group: Column | None
    predictions: Column | None


def read_roles(
    source: str,
    reading: ReadOptions,
    *,
    target: str | None,
    drop: list[str],
    group: str | None = None,
    predictions: str | None = None,
    absent_drops_allowed: bool = False,
) -> Roles:
    """Read a table and say what was read. The target defaults to the last column without another role."""
    table = read_table(source, reading)
    dropped = [name for name in drop if name in table.names or not absent_drops_allowed]
    others = [name for name in (group, predictions) if name is not None]
    features = table.drop([*dropped, *others])
    if target is None and not features.columns:
        raise InputError("No column is left to be the target.")
    target = features.names[-1] if target is None else target
    if target in (*dropped, *others):
        raise InputError(
            f"Column {target!r} is the target, so it cannot be dropped, a group or the predictions."
        )
    roles = Roles(
        features.drop([target]),
        table.column(target),
        None if group is None else table.column(group),
        None if predictions is None else table.column(predictions),
    )
    tell(
        f"Read {'standard input' if source == '-' else source}: {table.describe()}; the target is {target!r}."
    )
    return roles


def as_spelled(labels: Column) -> Column:
    """Labels such as "007" or "+1" stay as the file spells them, unless one number has two spellings."""
    if labels.is_text or labels.missing.any():
        return labels
    texts = labels.texts()
    pairs = set(zip(labels.values.tolist(), texts.tolist(), strict=True))
    if len(pairs) > len({value for value, _ in pairs}):
        tell(f"Warning: {labels.name!r} spells one number in several ways. They count as the same label.")
        return labels
    if all(text in (spell(value), str(float(value))) for value, text in pairs):
        return labels
    return Column(labels.name, texts)


def laid_out_like(test: Roles, training: Roles) -> Roles:
    """A test file's features in the order and of the kinds that the training file has."""
    features = test.features.select(training.features.names)
    columns = (
        Column(new.name, new.texts() if old.is_text else new.numbers())
        for old, new in zip(training.features.columns, features.columns, strict=True)
    )
    return replace(test, features=replace(features, columns=tuple(columns)))
