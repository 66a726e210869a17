-- Two answers agree just when jsonb says that they are equal.
\ir setup.psql

ALTER SYSTEM SET fairsched.strategy = first_come;
\ir reload.psql
SELECT register_node('a'), register_node('b') \gset

-- Without `digested`, the first answer is as version 0.1.0 stored it.
CREATE FUNCTION public.agree(first jsonb, second jsonb, digested boolean) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    job bigint := submit_job('0', quorum => 2);
BEGIN
    ASSERT complete_job((SELECT lease_id FROM lease_next_job('a')), first);
    UPDATE job_answers SET digest = NULL WHERE NOT digested;
    ASSERT complete_job((SELECT lease_id FROM lease_next_job('b')), second);
    RETURN NOT cancel_job(job);
END
$$;

CREATE TABLE public.results (result jsonb);
INSERT INTO results VALUES
    (NULL), ('null'), ('true'), ('false'), ('""'), ('"1"'), ('"é"'), ('"\u00e9"'), ('"e\u0301"'),
    ('0'), ('-0.00'), ('1'), ('1.0'), ('1.00000'), ('-1'), ('10'), ('10000'), ('1e4'), ('0.0001'), ('1e100000'),
    ('0.3'), ('0.30000000000000004'),
    ('[]'), ('{}'), ('[1]'), ('[1.00]'), ('[[1]]'), ('[null]'), ('[1, 2]'), ('[2, 1]'), ('[[1], 2]'), ('[[1, 2]]'),
    ('["a", "b"]'), ('["ab", ""]'), ('{"a": "b"}'), ('{"a": 1, "b": [2.0]}'), ('{"b": [2], "a": 0, "a": 1}'),
    ('{"a": {"b": 1}}'), ('{"a": {}, "b": 1}');

SELECT is_empty(format('SELECT x.result, y.result FROM results x JOIN results y ON x.ctid <= y.ctid
                        WHERE agree(x.result, y.result, %L) <> (x.result IS NOT DISTINCT FROM y.result)', digested),
                CASE WHEN digested THEN 'answers agree when they are equal' ELSE 'and so do those without a digest' END)
FROM unnest(ARRAY[true, false]) digested;

\ir finish.psql
