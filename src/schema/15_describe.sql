/* Keeps a relation's comments in one statement.  Dropped at the end of the script. */
CREATE PROCEDURE fairsched.describe(kind text, relation text, purpose text, VARIADIC columns text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE pg_catalog.format('COMMENT ON %s fairsched.%I IS %L', kind, relation, purpose);
    FOR i IN 1 .. pg_catalog.cardinality(columns) BY 2 LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN fairsched.%I.%I IS %L', relation, columns[i], columns[i + 1]);
    END LOOP;
END
$$;
