/* The report's verdict and its four answers, in plain words. */
CREATE FUNCTION fairsched.report_headline(verdict text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE verdict WHEN 'fair' THEN 'Work was shared fairly'
                        WHEN 'unfair' THEN 'Work was not shared fairly'
                        WHEN 'concentrated' THEN 'A few did most of the work'
                        WHEN 'too_few_jobs' THEN 'Too few jobs to judge'
                        ELSE 'Nothing happened in this period'
           END;
COMMENT ON FUNCTION fairsched.report_headline IS 'Internal: a verdict, as a headline';

CREATE FUNCTION fairsched.report_grounds(f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT format('%s asked for work, and %s went out. ',
              fairsched.report_count(f.nodes, 'node'), fairsched.report_count(f.jobs, 'job'))
       || CASE f.verdict
              WHEN 'fair' THEN 'The work followed their weights, as far as they were there to take it.'
              WHEN 'concentrated' THEN 'The busiest did far more than their weight earned them. The others were '
                                       'seldom refused: they were busy, or asked for little more.'
              WHEN 'too_few_jobs' THEN 'With so few, luck outweighs any policy.'
              ELSE concat_ws(' ',
                  CASE WHEN f.excess_share > 0 THEN
                      format('%s of the work went to nodes that already had their due, while others were left wanting.',
                             fairsched.report_percent(f.excess_share)) END,
                  CASE WHEN f.neglected_nodes > 0 THEN
                      format('%s got less than half of what was due.',
                             fairsched.report_count(f.neglected_nodes, 'node')) END)
          END
$$;
COMMENT ON FUNCTION fairsched.report_grounds IS 'Internal: the grounds for a verdict';

CREATE FUNCTION fairsched.report_answer(question text, tone text, answer text, grounds text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format(E'<div class="answer"><h3>%s</h3><p><b class="%s">%s</b> %s</p></div>\n',
                             question, tone, answer, grounds);
COMMENT ON FUNCTION fairsched.report_answer IS 'Internal: a question and its answer; the tone is a verdict';

CREATE FUNCTION fairsched.report_on_time(steps fairsched.fairness_step[], step interval) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Were jobs spread evenly over time?', tone, answer, grounds)
FROM (SELECT count(*) AS judged, count(*) FILTER (WHERE verdict = 'fair') AS fair,
             count(*) FILTER (WHERE verdict = 'unfair') AS unfair, min(jain_by_weight) AS lowest
      FROM unnest(steps) WHERE verdict <> 'too_few_jobs') s,
     format('Sharing was fair in %s of the %s of %s that had enough jobs to judge. '
            'Jain&rsquo;s index by weight was %s at its lowest.',
            fair, fairsched.report_count(judged, 'step'), fairsched.report_duration(step),
            fairsched.report_number(lowest, 2)) tally,
     LATERAL (VALUES (1, judged = 0, 'too_few_jobs', 'Too early to say.', 'No step had enough jobs to judge.'),
                     (2, fair = judged, 'fair', 'Yes.', tally),
                     (3, unfair = 0, 'concentrated', 'No, but not unfairly.', 'At times a few did most. ' || tally),
                     (4, 4 * unfair <= judged, 'concentrated', 'Mostly.', tally),
                     (5, true, 'unfair', 'No.', tally)) cases (rank, applies, tone, answer, grounds)
WHERE applies
ORDER BY rank
LIMIT 1
$$;
COMMENT ON FUNCTION fairsched.report_on_time IS 'Internal: were jobs spread evenly over time?';

CREATE FUNCTION fairsched.report_on_monopoly(shares fairsched.node_share[], f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Did any node monopolise the work?', tone, answer,
           format('The busiest, %s, did %s of it and had %s of the weight.', fairsched.report_name(node_id),
                  fairsched.report_percent(share),
                  fairsched.report_percent(due_by_weight * share / NULLIF(work, 0))))
FROM unnest(fairsched.outline_busiest(shares)) top,
     LATERAL (VALUES (1, f.verdict = 'too_few_jobs', f.verdict, 'Too early to say.'),
                     (2, f.nodes = 1, 'fair', 'It was alone.'),
                     (3, overserved AND share > 0.5, 'unfair', 'Yes.'),
                     (4, f.verdict = 'unfair' AND f.excess_share > 0.1, 'unfair', 'Some took too much.'),
                     (5, f.verdict = 'concentrated', f.verdict,
                      CASE WHEN share > 0.5 THEN 'One did most.' ELSE 'A few did most.' END),
                     (6, true, 'fair', 'No.')) cases (rank, applies, tone, answer)
WHERE applies
ORDER BY rank
LIMIT 1
$$;
COMMENT ON FUNCTION fairsched.report_on_monopoly IS 'Internal: did any node monopolise the work?';

CREATE FUNCTION fairsched.report_on_small_nodes(shares fairsched.node_share[], f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Did small, healthy nodes get their share?', tone, answer,
           CASE WHEN served IS NULL THEN 'None asked for work that went to another.'
                ELSE format('The %s of capacity %s or less%s got %s of their due%s, and %s went without.',
                            fairsched.report_count(nodes, 'node'), trim_scale(round(capacity::numeric, 2)),
                            CASE WHEN f.excess_share > 0 OR f.verdict = 'concentrated' THEN ' that took no excess' END,
                            fairsched.report_percent(served),
                            CASE WHEN by_weight < 0.75 AND served >= 0.75
                                 THEN ', but only ' || fairsched.report_percent(by_weight)
                                      || ' of what their weight alone would earn' END,
                            CASE WHEN starved = 0 THEN 'none' ELSE fairsched.report_number(starved) END)
           END)
FROM (SELECT *, work / NULLIF(due, 0) AS served, work / NULLIF(due_by_weight, 0) AS by_weight
      FROM fairsched.outline_groups(shares, 'small')) small,
     LATERAL (VALUES (1, f.verdict = 'too_few_jobs', f.verdict, 'Too early to say.'),
                     (2, served < 0.75, 'unfair', 'No.'),
                     (3, served < 0.9 OR neglected > 0, 'concentrated', 'Mostly.'),
                     (4, by_weight < 0.75, 'concentrated', 'As far as they could take it.'),
                     (5, true, 'fair', 'Yes.')) cases (rank, applies, tone, answer)
WHERE applies
ORDER BY rank
LIMIT 1
$$;
COMMENT ON FUNCTION fairsched.report_on_small_nodes IS 'Internal: did small nodes get their share?';

CREATE FUNCTION fairsched.report_on_reasons(grants fairsched.assignments[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Why did a job go to its node?', 'plain',
           CASE WHEN count(*) = 0 THEN 'The log has moved on.' ELSE 'Each grant records why.' END,
           CASE WHEN count(*) = 0 THEN 'It no longer holds the grants of this period.'
                ELSE format('Of the last %s: %s.', fairsched.report_number(cardinality(grants)),
                            string_agg(format('%s because %s', fairsched.report_percent(part),
                                              fairsched.report_reason(reason)), '; ' ORDER BY part DESC, reason))
           END)
FROM (SELECT reason, count(*)::float8 / cardinality(grants) AS part FROM unnest(grants) GROUP BY reason) reasons
$$;
COMMENT ON FUNCTION fairsched.report_on_reasons IS 'Internal: why did jobs go to their nodes?';

CREATE FUNCTION fairsched.report_figures(f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT format(E'<dl class="figures">%s</dl>\n',
              string_agg(format('<div><dt>%s</dt><dd>%s</dd></div>', label, figure), '' ORDER BY rank))
FROM (VALUES (1, 'Jobs', fairsched.report_number(f.jobs)),
             (2, 'Nodes', fairsched.report_number(f.nodes)),
             (3, 'Jain&rsquo;s index <i>1 is even</i>', fairsched.report_number(f.jain_index, 3)),
             (4, 'Jain by weight <i>1 is even</i>', fairsched.report_number(f.jain_by_weight, 3)),
             (5, 'Gini <i>0 is even</i>', fairsched.report_number(f.gini, 3)),
             (6, 'Concentration <i>10% is even</i>', fairsched.report_percent(f.concentration)),
             (7, 'Busiest tenth', fairsched.report_percent(f.top_decile_share)),
             (8, 'Starved nodes', fairsched.report_number(f.starved_nodes))) figures (rank, label, figure)
$$;
COMMENT ON FUNCTION fairsched.report_figures IS 'Internal: the strip of a queue''s main figures';
