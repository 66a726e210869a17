"""The library reads periods and shares by position, so it must refuse a row that it would misread."""

import psycopg
import pytest

from history import add_node

SETTINGS = {"fairsched.sweep_interval": 0}

SHARES = "fairsched.shares_in(fairsched.period_of(NULL, NULL), NULL)"


@pytest.mark.parametrize(("row_type", "column", "call"), [
    ("period", "whole_since", "shares_in('(2020-01-01,2020-01-02,2020-01-01,2020-01-02,f)', NULL)"),
    ("node_share", "work", "shares_in('(2020-01-01,2020-01-02,2020-01-01,2020-01-02,f)', NULL)"),
    ("node_share", "work", "outline_busiest('{}')"),
])
def test_a_column_of_another_type_is_refused(db, row_type, column, call):
    db.execute(f"SELECT fairsched.{call}")

    # ALTER TYPE refuses while functions use the type.  This is what another version's script might leave.
    other = {"period": "timestamp", "node_share": "bigint"}[row_type]
    db.execute("UPDATE pg_attribute SET atttypid = %s::regtype "
               "WHERE attrelid = %s::regclass AND attname = %s",
               (other, f"fairsched.{row_type}", column))
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=f"fairsched.{row_type}"):
        db.execute(f"SELECT fairsched.{call}")


def test_a_period_with_a_null_column_is_refused(db):
    with pytest.raises(psycopg.errors.NullValueNotAllowed):
        db.execute("SELECT fairsched.shares_in('(2020-01-01,2020-01-02,,2020-01-02,f)', NULL)")


@pytest.mark.parametrize("column", ["queue", "work", "pooled"])
def test_a_share_with_a_null_column_is_refused(db, column):
    add_node(db, "a", 5)
    with pytest.raises(psycopg.errors.NullValueNotAllowed):
        db.execute(f"SELECT fairsched.outline_busiest(ARRAY[jsonb_populate_record(({SHARES})[1], %s)])",
                   [f'{{"{column}": null}}'])
